/* Applies a plan to a module that has been loaded, and has not yet run. */
#ifndef COLLECTOR_RUNTIME_LINKING_PATCHER_H
#define COLLECTOR_RUNTIME_LINKING_PATCHER_H

#include "collector/protocol/plan.h"
#include "collector/runtime/core/runtime.h"

#include <link.h>

#pragma GCC visibility push(hidden)

/* Paused. extent is the module's. Returns where the stubs are. */
struct mapping vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				 const struct plan *plan, uint32_t id);
/* Paused. Their module has gone. */
void vsperf_unmap_stubs(struct mapping stubs, const struct plan *plan);
/* Paused. Another module has gone, whose return addresses the stubs may have cached. */
void vsperf_clear_caches(struct mapping stubs, const struct plan *plan);

#pragma GCC visibility pop

#endif
