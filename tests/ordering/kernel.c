/* Stands in for the kernel, and for the parts of the runtime that map memory or know the loader. */
#include "tests/ordering/ordering.h"

#include "collector/runtime/core/views.h"
#include "collector/runtime/linking/modules.h"
#include "collector/runtime/linking/scan.h"
#include "collector/runtime/start.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>

/* A wait with a longer time-out than this counts on being woken. */
enum { POLL_NS = 1000000 };
enum { FIRST_TICKS = 10000, TICKS_PER_READING = 50 };

static const struct arena *shared;
struct guard vsperf_guard;
static void (*timer_handler)(int, siginfo_t *, void *);

static void never_calibrate(void)
{
}

void kernel_join(const struct arena *arena, uint32_t process)
{
	struct runtime *runtime = &vsperf_runtime;

	shared = arena;
	runtime->arena = *arena;
	runtime->arena.layout.portable_clock = 1;
	runtime->calibrate = never_calibrate;
	runtime->process = process;
	runtime->pid = runtime->inner_pid = PROGRAM_PID;
	vsperf_unforked.lineage = runtime->last_lineage = 1;
	runtime->path = PATH_PORTABLE;
	vsperf_set_probe_path(PATH_PORTABLE);
}

uint64_t kernel_ticks(void)
{
	static uint64_t ticks = FIRST_TICKS;

	return ticks += TICKS_PER_READING;
}

/* The kernel looks at the word behind a full barrier, and so sees its newest value. */
static long futex(const volatile uint32_t *word, long operation, uint32_t value,
		  const struct timespec *timeout)
{
	if (operation == FUTEX_WAKE)
		fibers_wake((const void *)word);
	else if (*word == value && timeout->tv_nsec > POLL_NS)
		fiber_sleep((const void *)word);
	else
		fiber_yield();
	return 0;
}

long vsperf_guarded_call(long number, long a, long b, long c, long d, long e, long f)
{
	(void)e;
	(void)f;
	switch (number) {
	case SYS_futex:
		return futex((const uint32_t *)a, b, (uint32_t)c, (const struct timespec *)d);
	case SYS_clock_gettime:
		*(struct timespec *)b = (struct timespec){ 0, (long)kernel_ticks() };
		return 0;
	case SYS_getpid:
		return PROGRAM_PID;
	case SYS_gettid:
		return FIRST_TID + 2 * running;
	case SYS_sigaltstack:
		*(stack_t *)b = (stack_t){ .ss_size = 1 << 16 };
		return 0;
	case SYS_rt_sigaction:
		if (b)
			timer_handler = *(__typeof__(timer_handler) *)b;
		return 0;
	case SYS_rt_sigprocmask:
		return a < 0 ? -EINVAL : 0;
	case SYS_timer_create:
	case SYS_timer_settime:
		return 0;
	default:
		return -ENOSYS;
	}
}

/* The context holds the stack's address in every register, wherever this CPU keeps those. */
void kernel_sample(const uint64_t *stack)
{
	union {
		ucontext_t context;
		const uint64_t *words[sizeof(ucontext_t) / sizeof(uint64_t)];
	} as;

	for (size_t i = 0; i < COUNT_OF(as.words); i++)
		as.words[i] = stack;
	timer_handler(0, &(siginfo_t){ .si_code = SI_TIMER }, &as.context);
}

/* The sanitizer knows a word by its address, so both sides must have the same view. */
void *vsperf_view_for_thread(enum arena_part part, uint64_t offset, size_t bytes)
{
	(void)bytes;
	return (part == PART_SMALL_RINGS ? shared->small_rings : shared->large_rings) +
	       offset / sizeof(uint64_t);
}

void *vsperf_view_block(uint32_t block)
{
	int64_t offset = vsperf_block_take(&vsperf_runtime.arena, vsperf_thread.slot, block);

	REQUIRE(offset >= 0);
	return shared->blocks + offset;
}

bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias)
{
	(void)address;
	*id = 0;
	*bias = 0;
	return true;
}

void vsperf_scan_modules(bool redirect)
{
	(void)redirect;
}

void vsperf_module_starts(void)
{
}
