/* Starts the adapter for each managed runtime that the process loads, if /managed is given. */
#ifndef COLLECTOR_RUNTIME_MANAGED_MANAGED_H
#define COLLECTOR_RUNTIME_MANAGED_MANAGED_H

#include "collector/runtime/linking/dynamic.h"

#pragma GCC visibility push(hidden)

/* Paused. The module has been relocated, and its code has not run unless this is the first scan. */
void vsperf_managed_meet(const struct dl_phdr_info *module, bool is_first_scan);

#pragma GCC visibility pop

#endif
