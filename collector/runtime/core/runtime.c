/* Holds the runtime's state, reads its clocks, and knows whether the session still runs. */
#include "collector/runtime/core/runtime.h"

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
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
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
	const struct arena_header *header = vsperf_runtime.arena.header;

	if (vsperf_runtime.path == PATH_NONE)
		return false;
	if (!header->closed && !vsperf_lifeline_broken(&header->monitor_alive))
		return true;
	vsperf_runtime.path = PATH_NONE;
	vsperf_set_probe_path(PATH_NONE);
	return false;
}
