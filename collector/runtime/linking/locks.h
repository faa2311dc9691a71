/* Stands in for the C library's functions of locks, under /locks. */
#ifndef COLLECTOR_RUNTIME_LINKING_LOCKS_H
#define COLLECTOR_RUNTIME_LINKING_LOCKS_H

#include "collector/runtime/arch/arch.h"

#pragma GCC visibility push(hidden)

extern const struct import vsperf_lock_imports[];

#pragma GCC visibility pop

#endif
