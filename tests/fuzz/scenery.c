/* Stands in for all that the monitor asks of the system, so no pid in a script means a process. */
#include "collector/monitor/procfs.h"
#include "tests/fuzz/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TABLE_BYTES = sizeof(uint32_t) << CELL_FUNCTION_BITS, PRETENDED_FD = 1 << 30 };

uint64_t stage_ticks;
bool stage_is_coarse;

WRAPPED(clock_init);
WRAPPED(arena_create);
WRAPPED(must_calloc);
WRAPPED(syscall);
WRAPPED(vsperf_futex_wait);
WRAPPED(vsperf_futex_wake);
WRAPPED(vsperf_thread_exists);
WRAPPED(server_open);
WRAPPED(server_close);
WRAPPED(server_serve);
WRAPPED(server_finish);
WRAPPED(server_watch);
WRAPPED(server_unwatch);
WRAPPED(procfs_executable);
WRAPPED(procfs_command);
WRAPPED(procfs_parent);
WRAPPED(procfs_wait_status);
WRAPPED(procfs_mapped_file);
WRAPPED(procfs_sample_thread);

static uint64_t read_ticks(void)
{
	return stage_ticks;
}

void __wrap_clock_init(struct session_clock *clock)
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
int __wrap_arena_create(struct arena *arena, const struct session_clock *clock)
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
		.window_ticks = (uint64_t)(CPU_WINDOW_NS / clock->tick_ns),
	};

	*arena = (struct arena){
		.layout = layout,
		.header = part(1, sizeof(*arena->header)),
		.log = part(1 << layout.log_shift, sizeof(uint64_t)),
		.large_owners = part(layout.large_rings, sizeof(uint32_t)),
		.buckets = part(1 << layout.bucket_shift, sizeof(uint32_t)),
		.excluded = part(layout.functions, 1),
		.processes = part(layout.processes, sizeof(*arena->processes)),
		.threads = part(layout.threads, sizeof(*arena->threads)),
		.functions = part(layout.functions, sizeof(*arena->functions)),
		.plans = part(layout.plan_bytes, 1),
		.small_rings = part(layout.threads << SMALL_RING_SHIFT, sizeof(uint64_t)),
		.large_rings = part(layout.large_rings << layout.large_shift, sizeof(uint64_t)),
	};
	arena->header->log_head = arena->header->log_tail = UINT64_C(1) << layout.log_shift;
	return PRETENDED_FD;
}

/* The sanitizer would spend most of the time on the catalog's three sparse tables. */
void *__wrap_must_calloc(size_t count, size_t size)
{
	void *table;

	if (count != 1 << CELL_FUNCTION_BITS)
		return __real_must_calloc(count, size);
	table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must_succeed(table != MAP_FAILED);
	madvise(table, TABLE_BYTES, MADV_NOHUGEPAGE);
	return table;
}

void stage_open(struct session *session, struct session_options *options, int fd)
{
	stage_ticks = STAGE_ORIGIN_TICKS;
	REQUIRE(session_open(session, options, "stage", -1, "stage.vsp", fd));
}

void stage_release(struct session *session)
{
	struct catalog *catalog = &session->catalog;
	const struct arena *arena = &session->arena;
	void *parts[] = { arena->header,      arena->log,	 arena->large_owners,
			  arena->buckets,     arena->excluded,	 arena->processes,
			  arena->threads,     arena->functions,	 arena->plans,
			  arena->small_rings, arena->large_rings };

	munmap(catalog->hook_ids, TABLE_BYTES);
	munmap(catalog->binary_ids, TABLE_BYTES);
	munmap(catalog->sources, TABLE_BYTES);
	catalog->hook_ids = catalog->binary_ids = NULL;
	catalog->sources = NULL;
	session_release(session);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		free(parts[i]);
}

/* A pid exists if it is from 1 to 999. */
long __wrap_syscall(long number, ...)
{
	long arguments[6];
	va_list args;

	va_start(args, number);
	for (size_t i = 0; i < COUNT_OF(arguments); i++)
		arguments[i] = va_arg(args, long);
	va_end(args);
	if (number != SYS_pidfd_open)
		return __real_syscall(number, arguments[0], arguments[1], arguments[2],
				      arguments[3], arguments[4], arguments[5]);
	errno = ESRCH;
	return (uint32_t)arguments[0] - 1 < 999 ? PRETENDED_FD : -1;
}

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the real ones use them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void __wrap_vsperf_futex_wait(_Atomic uint32_t *word, uint32_t value, uint32_t timeout_us)
{
}

void __wrap_vsperf_futex_wake(_Atomic uint32_t *word)
{
}

bool __wrap_vsperf_thread_exists(uint32_t pid, uint32_t tid)
{
	return tid % 2;
}

void __wrap_server_open(struct session *session, int listener)
{
}

void __wrap_server_close(struct session *session)
{
}

void __wrap_server_serve(struct session *session)
{
}

void __wrap_server_finish(struct session *session, enum reply_code code, const char *text)
{
}

void __wrap_server_watch(struct session *session, struct watch *watch)
{
}

void __wrap_server_unwatch(struct session *session, struct watch *watch)
{
	watch->fd = -1;
}

char *__wrap_procfs_executable(uint32_t pid)
{
	return pid % 4 != 3 ? must_strdup("/opt/module1") : NULL;
}

char *__wrap_procfs_command(uint32_t pid)
{
	return pid % 4 != 3 ? must_strdup("module1") : NULL;
}

uint32_t __wrap_procfs_parent(uint32_t pid)
{
	return pid - 1;
}

bool __wrap_procfs_wait_status(uint32_t pid, int pidfd, int *status)
{
	*status = (int)(pid % 3);
	return pid % 2;
}

/* Addresses 1 to 4 have a module. The first is the demo, where that is in the directory. */
char *__wrap_procfs_mapped_file(uint32_t pid, uint64_t address, int *fd)
{
	*fd = address == 1 ? open("wordindex", O_RDONLY | O_CLOEXEC) : -1;
	return address - 1 < 4 ? must_format("/opt/module%d", (int)address) : NULL;
}

bool __wrap_procfs_sample_thread(uint32_t pid, uint32_t tid, struct thread_sample *sample)
{
	*sample = (struct thread_sample){ stage_ticks / 4, tid % 4 == 1, "sampled" };
	return tid % 2;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
