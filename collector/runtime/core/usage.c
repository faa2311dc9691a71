/* Reads a thread's faults and switches by getrusage, which needs no privilege or descriptor. */
#include "collector/runtime/core/usage.h"

#include "collector/runtime/core/probe.h"

#include <sys/resource.h>

static bool read_usage(uint32_t counts[USAGE_COUNTERS])
{
	struct rusage usage;

	usage.ru_minflt = usage.ru_majflt = usage.ru_nvcsw = usage.ru_nivcsw = 0;
	if (system_call(SYS_getrusage, RUSAGE_THREAD, &usage))
		return false;
	counts[USAGE_MINOR_FAULTS] = (uint32_t)usage.ru_minflt;
	counts[USAGE_MAJOR_FAULTS] = (uint32_t)usage.ru_majflt;
	counts[USAGE_VOLUNTARY_SWITCHES] = (uint32_t)usage.ru_nvcsw;
	counts[USAGE_INVOLUNTARY_SWITCHES] = (uint32_t)usage.ru_nivcsw;
	return true;
}

void vsperf_usage_report(void)
{
	struct thread *thread = &vsperf_thread;
	uint32_t counts[USAGE_COUNTERS];

	if (!thread->knows_usage || thread->ring.off ||
	    (!thread->paused && !FRESH(thread->ring.limits[FORM_MESSAGE])) || !read_usage(counts))
		return;
	for (uint64_t i = 0; i < USAGE_COUNTERS; i++) {
		/* A signal handler may have taken a later reading. */
		int32_t rise = (int32_t)(counts[i] - FRESH(thread->usage[i]));
		uint64_t cell =
			cell_message(MESSAGE_COUNTED, i << USAGE_RISE_BITS | (uint32_t)rise);

		if (rise <= 0 || !(vsperf_runtime.arena.layout.usage_counters >> i & 1))
			continue;
		if (thread->paused)
			vsperf_ring_put(cell);
		else if (!ring_try(cell, FORM_MESSAGE, 0, PATH_NONE))
			return;
		thread->usage[i] = counts[i];
	}
}

void vsperf_usage_skip(void)
{
	vsperf_thread.knows_usage = read_usage(vsperf_thread.usage);
}
