/*
 * The probe of a managed method. A runtime keeps its methods' ids for good, so they hold only in
 * the process's first session. While that lasts and has no triggers, has_plain_methods is set.
 */
#ifndef COLLECTOR_RUNTIME_CORE_METHODS_H
#define COLLECTOR_RUNTIME_CORE_METHODS_H

#include "collector/runtime/core/probe.h"

#pragma GCC visibility push(hidden)

void vsperf_method_probe_slow(enum cell_kind kind, uint32_t id, uintptr_t stack);

/* For the hooks that .NET's compiled code calls. stack is the stack pointer of the method's caller.
 */
void vsperf_method_enter(uint32_t id, uintptr_t stack);
void vsperf_method_exit(uint32_t id, uintptr_t stack);

#pragma GCC visibility pop

static inline bool methods_are_recorded(void)
{
	return vsperf_runtime.sessions == 1 && vsperf_runtime.path != PATH_NONE;
}

ALWAYS_INLINE void method_probe(enum cell_kind kind, uint32_t id, uintptr_t stack)
{
	enum probe_path path = fast_path();

	if (likely((path == PATH_FAST || path == PATH_SELECTIVE) &&
		   vsperf_runtime.has_plain_methods))
		probe(kind, id, stack, PATH_FAST);
	else if (vsperf_runtime.path)
		vsperf_method_probe_slow(kind, id, stack);
}

#endif
