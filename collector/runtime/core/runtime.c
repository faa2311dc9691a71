/* Holds the runtime's state, reads its clocks, and knows whether the session still runs. */
#include "collector/runtime/core/runtime.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/resource.h>

enum { SHORTEST_ABSENCE_NS = 10000, LOCK_HELD = 1, LOCK_AWAITED = 2, LOCK_RETRY_US = 100000 };

struct runtime vsperf_runtime;
struct unforked vsperf_unforked;
__thread struct thread vsperf_thread;

uint64_t vsperf_portable_ticks(void)
{
	struct timespec time = { 0 };

	if (vsperf_runtime.clock)
		vsperf_runtime.clock(CLOCK_MONOTONIC, &time);
	else
		system_call(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec -
	       (uint64_t)vsperf_runtime.clock_offset_ns;
}

uint64_t vsperf_ticks(void)
{
	return vsperf_runtime.arena.layout.portable_clock ? vsperf_portable_ticks() :
							    machine_ticks();
}

uint64_t vsperf_cpu_time_ns(void)
{
	struct timespec time = { 0 };

	system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t vsperf_blocks(void)
{
	struct rusage usage;

	usage.ru_nvcsw = 0;
	system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
	return (uint64_t)usage.ru_nvcsw;
}

/* The kernel is asked only after an absence, so a window spent on the CPU costs nothing more. */
bool vsperf_was_preempted(struct reading *last, uint64_t ticks, uint64_t cpu_ns)
{
	const struct reading before = *last;
	uint64_t present_ns = cpu_ns - before.cpu_ns + SHORTEST_ABSENCE_NS;

	last->ticks = ticks;
	last->cpu_ns = cpu_ns;
	if (ticks - before.ticks <=
	    present_ns * vsperf_runtime.arena.layout.window_ticks / CPU_WINDOW_NS)
		return false;
	last->blocks = vsperf_blocks();
	return last->blocks == before.blocks;
}

/* The kernel reads the set before it finds that the request is invalid. */
bool vsperf_is_readable(const void *address)
{
	return system_call(SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) == -EINVAL;
}

/* Hundreds of threads may come at once, and would starve the holder if they polled. */
void vsperf_lock(_Atomic uint32_t *lock)
{
	if (!atomic_compare_exchange_strong(lock, &(uint32_t){ 0 }, LOCK_HELD))
		while (atomic_exchange(lock, LOCK_AWAITED))
			vsperf_futex_wait(lock, LOCK_AWAITED, LOCK_RETRY_US);
}

void vsperf_unlock(_Atomic uint32_t *lock)
{
	if (atomic_exchange(lock, 0) == LOCK_AWAITED)
		system_call(SYS_futex, lock, FUTEX_WAKE, 1);
}

void vsperf_note_own_code(int64_t bytes)
{
	struct runtime *runtime = &vsperf_runtime;

	__atomic_add_fetch(&runtime->own_code_bytes, (uint64_t)bytes, __ATOMIC_RELAXED);
	runtime->arena.processes[runtime->process].own_code_bytes += (uint64_t)bytes;
}

void vsperf_set_probe_path(enum probe_path path)
{
	vsperf_unforked.header = path ? vsperf_runtime.arena.header : NULL;
	vsperf_unforked.cycle_window_ticks = path == PATH_FAST || path == PATH_SELECTIVE ?
						     vsperf_runtime.arena.layout.window_ticks :
						     0;
	vsperf_unforked.path = path;
}

bool vsperf_in_session(void)
{
	const struct arena_header *header;

	/* The path first: it publishes the header. */
	if (vsperf_runtime.path == PATH_NONE)
		return false;
	header = vsperf_runtime.arena.header;
	if (!header->closed && !vsperf_lifeline_broken(&header->monitor_alive))
		return true;
	vsperf_runtime.path = PATH_NONE;
	vsperf_set_probe_path(PATH_NONE);
	return false;
}
