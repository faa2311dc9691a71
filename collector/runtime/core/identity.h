/*
 * The ids of processes and threads in the arena are the monitor's. In another pid namespace they
 * differ from the program's own.
 */
#ifndef COLLECTOR_RUNTIME_CORE_IDENTITY_H
#define COLLECTOR_RUNTIME_CORE_IDENTITY_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* These are paused, and return 0 if the monitor cannot tell. */
uint32_t vsperf_outer_id(uint32_t inner_id);
/* Of the caller, which may be a new child. */
uint32_t vsperf_outer_pid(void);
uint32_t vsperf_outer_tid(void);

#pragma GCC visibility pop

#endif
