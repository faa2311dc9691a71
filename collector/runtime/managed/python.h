/* The adapter for CPython. */
#ifndef COLLECTOR_RUNTIME_MANAGED_PYTHON_H
#define COLLECTOR_RUNTIME_MANAGED_PYTHON_H

#include "collector/runtime/managed/adapter.h"

#pragma GCC visibility push(hidden)

/* Paused. */
struct adapter_news vsperf_python_prepare(const struct dl_phdr_info *module, bool is_first_scan);

/* Listen to the calls of every thread, from 3.12 on. False if Python refuses. */
bool vsperf_python_monitor(void);

/* The same on 3.11. */
void vsperf_python_profile(void);
/* The program is about to set the thread's own profile function, or its trace function. */
void vsperf_python_make_way(bool for_trace);

/* Call listen, and measure what that adds to a call. Returns what it does. */
bool vsperf_python_calibrate(bool (*listen)(void));

#pragma GCC visibility pop

#endif
