/* Stands in for the C library's functions of locks, under /locks. */
#ifndef COLLECTOR_RUNTIME_LINKING_LOCKS_H
#define COLLECTOR_RUNTIME_LINKING_LOCKS_H

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/linking/dynamic.h"

#pragma GCC visibility push(hidden)

extern const struct import vsperf_lock_imports[];

/* Whether it is one of those, and must be left as it is in this slot. */
bool vsperf_lock_must_stay(const struct import *import, const struct import_slot *slot);

#pragma GCC visibility pop

#endif
