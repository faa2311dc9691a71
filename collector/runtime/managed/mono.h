/* The adapter for Mono. */
#ifndef COLLECTOR_RUNTIME_MANAGED_MONO_H
#define COLLECTOR_RUNTIME_MANAGED_MONO_H

#include "collector/runtime/managed/adapter.h"

#pragma GCC visibility push(hidden)

/* Paused. */
struct adapter_news vsperf_mono_prepare(const struct dl_phdr_info *module, bool is_first_scan);

#pragma GCC visibility pop

#endif
