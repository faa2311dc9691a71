/* Calls a function of an allocator, and notes what it has done. */
#ifndef COLLECTOR_RUNTIME_CORE_ALLOCATIONS_H
#define COLLECTOR_RUNTIME_CORE_ALLOCATIONS_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* function is what is left of the allocator's stub, and arguments are its first four. */
uintptr_t vsperf_allocator_call(const uintptr_t *arguments, enum allocator_role role,
				uintptr_t (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t));

#pragma GCC visibility pop

#endif
