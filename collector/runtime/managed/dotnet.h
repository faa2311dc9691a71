/* The adapter for .NET. */
#ifndef COLLECTOR_RUNTIME_MANAGED_DOTNET_H
#define COLLECTOR_RUNTIME_MANAGED_DOTNET_H

#include "collector/runtime/managed/adapter.h"
#include "collector/runtime/managed/dotnet_api.h"

#pragma GCC visibility push(hidden)

/* Paused. */
struct adapter_news vsperf_dotnet_prepare(const struct dl_phdr_info *module, bool is_first_scan);

bool vsperf_dotnet_is_traced(void);
/* Fill in the callbacks that are heeded, by enum clr_callback. */
void vsperf_dotnet_put_callbacks(clr_method *methods);

#pragma GCC visibility pop

#endif
