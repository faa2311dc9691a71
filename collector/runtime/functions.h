/* Finds the ids of functions with hooks, and of tokens. An id is 0 when the table is full. */
#ifndef COLLECTOR_RUNTIME_FUNCTIONS_H
#define COLLECTOR_RUNTIME_FUNCTIONS_H

#include "collector/runtime/core/function_cache.h"

#pragma GCC visibility push(hidden)

/* frame is the stack pointer at an entry, and NULL at an exit. */
uint32_t vsperf_function_id(uintptr_t address, const uintptr_t *frame, uintptr_t return_address);
uint32_t vsperf_token_id(uintptr_t function, uintptr_t module);

#pragma GCC visibility pop

#endif
