/* Reads a thread's page faults and context switches, as protocol/measures.h describes. */
#ifndef COLLECTOR_RUNTIME_CORE_USAGE_H
#define COLLECTOR_RUNTIME_CORE_USAGE_H

#include "collector/runtime/core/runtime.h"

static inline bool usage_is_wanted(void)
{
	return vsperf_runtime.arena.layout.usage_counters;
}

#pragma GCC visibility push(hidden)

/* Tell the monitor what has risen. With no pause, that is left for later if the ring is closed. */
void vsperf_usage_report(void);
/* Paused. What has happened since then is the runtime's own. */
void vsperf_usage_skip(void);

#pragma GCC visibility pop

#endif
