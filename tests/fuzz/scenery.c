/*
 * A struct os for the stage. It stands in for the whole system, so no pid in a script means a
 * process.
 */
#include "tests/fuzz/stage.h"

#include <fcntl.h>
#include <stdlib.h>

enum { PRETENDED_FD = 1 << 30, WAITING_STACK_BYTES = 256, WAITING_CODE_BYTES = 1 << 14 };

uint64_t stage_ticks;
bool stage_is_coarse;

static uint64_t read_ticks(void)
{
	return stage_ticks;
}

static void make_clock(struct session_clock *clock)
{
	*clock = (struct session_clock){ .ticks = read_ticks,
					 .name = "stage",
					 .origin_ticks = STAGE_ORIGIN_TICKS,
					 .step_ns = stage_is_coarse ? 10 : 1,
					 .tick_ns = stage_is_coarse ? 1.0 / 3 : 1 };
	clock->scale = (uint64_t)(clock->tick_ns / clock->step_ns *
				  (double)(UINT64_C(1) << CLOCK_SCALE_BITS));
}

static void *part(size_t count, size_t item_bytes)
{
	void *block = NULL;

	must_succeed(!posix_memalign(&block, CACHE_LINE_BYTES, count * item_bytes));
	return memset(block, 0, count * item_bytes);
}

/* Each part is a block of its own, so that the sanitizer sees an index beyond it. */
static void make_arena(struct arena *arena, const struct session_clock *clock, bool has_samples)
{
	const struct arena_layout layout = {
		.processes = STAGE_PROCESSES,
		.threads = STAGE_THREADS,
		.functions = STAGE_FUNCTIONS,
		.large_rings = 1,
		.large_shift = 15,
		.log_shift = 4,
		.bucket_shift = 4,
		.plan_bytes = 1 << 12,
		.block_pages = has_samples ? STAGE_BLOCK_PAGES : 0,
		.has_samples = has_samples,
		.timer_ns = has_samples ? STAGE_INTERVAL_NS : 0,
		.window_ticks = (uint64_t)(CPU_WINDOW_NS / clock->tick_ns),
	};

	*arena = (struct arena){
		.layout = layout,
		.header = part(1, sizeof(*arena->header)),
		.log = part(1 << layout.log_shift, sizeof(uint64_t)),
		.large_owners = part(layout.large_rings, sizeof(uint32_t)),
		.buckets = part(1 << layout.bucket_shift, sizeof(uint32_t)),
		.processes = part(layout.processes, sizeof(*arena->processes)),
		.threads = part(layout.threads, sizeof(*arena->threads)),
		.functions = part(layout.functions, sizeof(*arena->functions)),
		.plans = part(layout.plan_bytes, 1),
		.small_rings = part(layout.threads << SMALL_RING_SHIFT, sizeof(uint64_t)),
		.large_rings = part(layout.large_rings << layout.large_shift, sizeof(uint64_t)),
		.blocks = part(layout.block_pages * BLOCK_PAGE_BYTES + 1, 1),
	};
	arena->header->log_head = arena->header->log_tail = UINT64_C(1) << layout.log_shift;
}

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the real ones use them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool thread_exists(uint32_t pid, uint32_t tid)
{
	return tid % 2;
}

static void never_wait(struct loop *loop, uint32_t timeout_us)
{
}

/* A pid exists if it is from 1 to 999. */
static bool watch_process(struct loop *loop, struct watch *watch, uint32_t pid)
{
	watch->fd = pid - 1 < 999 ? PRETENDED_FD : -1;
	return watch->fd >= 0;
}

static void unwatch(struct loop *loop, struct watch *watch)
{
	watch->fd = -1;
}

static char *executable(uint32_t pid)
{
	return pid % 4 != 3 ? must_strdup("/opt/module1") : NULL;
}

static char *command(uint32_t pid)
{
	return pid % 4 != 3 ? must_strdup("module1") : NULL;
}

static uint32_t parent(uint32_t pid)
{
	return pid - 1;
}

static bool wait_status(uint32_t pid, int pidfd, int *status)
{
	*status = (int)(pid % 3);
	return pid % 2;
}

/* Addresses 1 to 4 have a module. The first is the demo, where that is in the directory. */
static struct process_usage usage(uint32_t pid)
{
	return (struct process_usage){ 0 };
}

static int open_path(uint32_t tid, const char *path)
{
	return -1;
}

static size_t read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	return 0;
}

static char *mapped_file(uint32_t tid, const struct message_module *module, const char *own_path,
			 int *fd)
{
	uint64_t address = module->address;

	*fd = address == 1 ? open("wordindex", O_RDONLY | O_CLOEXEC) : -1;
	return address - 1 < 4 ? must_format("/opt/module%d", (int)address) : NULL;
}

static bool takes_preload(uint32_t tid, const char *path)
{
	return tid % 2;
}

static uint32_t live_thread(uint32_t pid)
{
	return pid;
}

/* Only processes from 900 on show their mappings, and have children that the runtime missed. */
static void each_child(uint32_t pid, void (*visit)(void *context, uint32_t pid), void *context)
{
	if (pid >= 900)
		visit(context, pid + 1);
}

static void each_mapping(uint32_t tid,
			 bool (*visit)(void *context, const struct code_mapping *mapping,
				       bool is_code),
			 void *context)
{
	static const char *const paths[] = { "", "/opt/module1", "/opt/module2",
					     "/memfd:vsperf (deleted)" };

	for (uint64_t i = 0; tid >= 900 && i < COUNT_OF(paths) - tid % 2; i++)
		if (visit(context, &(struct code_mapping){ i, 1, .path = paths[i] }, true))
			return;
}

static bool thread_status(uint32_t pid, uint32_t tid, struct thread_status *status)
{
	*status = (struct thread_status){ .cpu_ns = stage_ticks / 4,
					  .ready_ns = stage_ticks / 8,
					  .runnable = tid % 4 == 1,
					  .name = "sampled" };
	return tid % 2;
}

/* Where it waits changes with the time. */
static bool blocked_stack(uint32_t pid, uint32_t tid, struct stack_copy *stack, uint8_t *bytes,
			  size_t capacity)
{
	*stack = (struct stack_copy){ .known = UINT64_C(1) << MACHINE_PC_REGISTER |
					       UINT64_C(1) << MACHINE_STACK_REGISTER,
				      .bytes = memset(bytes, 0, WAITING_STACK_BYTES),
				      .size = WAITING_STACK_BYTES };
	stack->registers[MACHINE_PC_REGISTER] = stage_ticks % WAITING_CODE_BYTES;
	return tid % 4 == 3;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

void stage_init(struct os *os, bool has_samples)
{
	stage_ticks = STAGE_ORIGIN_TICKS;
	*os = (struct os){ .wait = never_wait,
			   .unwatch = unwatch,
			   .watch_process = watch_process,
			   .executable = executable,
			   .command = command,
			   .parent = parent,
			   .usage = usage,
			   .wait_status = wait_status,
			   .live_thread = live_thread,
			   .takes_preload = takes_preload,
			   .each_child = each_child,
			   .mapped_file = mapped_file,
			   .open_path = open_path,
			   .read_memory = read_memory,
			   .each_mapping = each_mapping,
			   .thread_status = thread_status,
			   .blocked_stack = blocked_stack,
			   .thread_exists = thread_exists };
	make_clock(&os->clock);
	make_arena(&os->arena, &os->clock, has_samples);
}

void stage_release(struct os *os)
{
	const struct arena *arena = &os->arena;
	void *parts[] = { arena->header,      arena->log,	arena->large_owners,
			  arena->buckets,     arena->processes, arena->threads,
			  arena->functions,   arena->plans,	arena->small_rings,
			  arena->large_rings, arena->blocks };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		free(parts[i]);
}
