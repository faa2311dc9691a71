/* Finds the ids of functions with hooks, and of tokens. An id is 0 when the table is full. */
#ifndef COLLECTOR_RUNTIME_FUNCTIONS_H
#define COLLECTOR_RUNTIME_FUNCTIONS_H

#include "collector/runtime/core/probe.h"

/*
 * A direct-mapped cache from a function's address to its id. An entry is the address's key plus the
 * id, so that it is read and written whole. Less any other key that chooses the same entry, or if
 * it is empty, it gives something too large for an id.
 */
enum { CACHE_ALIGN_BITS = 4, CACHE_ENTRIES = 1 << CELL_FUNCTION_BITS };

extern __attribute__((visibility("hidden"))) _Atomic uint64_t *vsperf_function_cache;

ALWAYS_INLINE uint64_t cache_key(uintptr_t address)
{
	return address >> CACHE_ALIGN_BITS | address << (64 - CACHE_ALIGN_BITS);
}

ALWAYS_INLINE _Atomic uint64_t *cache_entry(uintptr_t address)
{
	return &vsperf_function_cache[cache_key(address) % CACHE_ENTRIES];
}

#pragma GCC visibility push(hidden)

bool vsperf_functions_init(void);
/* frame is the stack pointer at an entry, and NULL at an exit. */
uint32_t vsperf_function_id(uintptr_t address, const uintptr_t *frame, uintptr_t return_address);
uint32_t vsperf_token_id(uintptr_t function, uintptr_t module);
/* Empty the cache, since a module has gone. */
void vsperf_functions_forget(void);
/* Make the hooks take address for a function that they have seen. */
void vsperf_function_prime(uintptr_t address);

#pragma GCC visibility pop

#endif
