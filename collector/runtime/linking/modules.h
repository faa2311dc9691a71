/* Answers what probes ask about the loaded modules, and removes the probes that are given up. */
#ifndef COLLECTOR_RUNTIME_LINKING_MODULES_H
#define COLLECTOR_RUNTIME_LINKING_MODULES_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias);
/* An .eh_frame_hdr for an address in a stub, or NULL. Valid until the thread's next call. */
void *vsperf_stub_frames(uintptr_t address);

/* Paused, on the way into the function with this id: remove its module's excluded probes. */
void vsperf_modules_thin(uint32_t id);

#pragma GCC visibility pop

#endif
