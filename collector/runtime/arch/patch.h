/* The bytes of a patch. The runtime writes them as a module loads, and the monitor later on. */
#ifndef COLLECTOR_RUNTIME_ARCH_PATCH_H
#define COLLECTOR_RUNTIME_ARCH_PATCH_H

#include "collector/protocol/plan.h"

#pragma GCC visibility push(hidden)

/* Turn the original bytes into those that lead to the stub, which lies so far from the patch. */
void vsperf_arch_patch(const struct patch *patch, uint8_t *bytes, int64_t distance);

#pragma GCC visibility pop

#endif
