/* The list of loaded modules, each with its probes. */
#ifndef COLLECTOR_RUNTIME_LINKING_MODULES_H
#define COLLECTOR_RUNTIME_LINKING_MODULES_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* forget is called whenever a module has gone. */
void vsperf_modules_init(void (*forget)(void));

bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias);
/* An .eh_frame_hdr for an address in a stub, or NULL. Valid until the thread's next call. */
void *vsperf_stub_frames(uintptr_t address);

/* Paused. Imports are redirected only if every module is known to be fully relocated. */
void vsperf_modules_scan(bool redirect);
/* Paused, on the way into the function with this id: remove its module's excluded probes. */
void vsperf_modules_thin(uint32_t id);
/* Whether another copy of the runtime is the one that this process's code calls. */
bool vsperf_is_second_copy(void);

#pragma GCC visibility pop

#endif
