/* Finds the ids of functions with hooks, and of tokens. An id is 0 when the table is full. */
#ifndef COLLECTOR_RUNTIME_FUNCTIONS_H
#define COLLECTOR_RUNTIME_FUNCTIONS_H

#include "collector/runtime/core/probe.h"

/*
 * A direct-mapped cache from a function's address to its id. An entry is the address's key plus the
 * id, so that it is read and written whole. Addresses that choose the same entry lie far apart. So
 * less another's key, or if it is empty, an entry gives something too large for an id.
 *
 * The cache is replaced by a larger one when it misses often. The old one stays mapped.
 */
enum { CACHE_KEY_SHIFT = 16, CACHE_MISS = 1 << CELL_FUNCTION_BITS };

struct function_cache {
	_Atomic uint64_t mask; /* read before the entries, and written after */
	_Atomic uint64_t *_Atomic entries;
};

extern __attribute__((visibility("hidden"))) struct function_cache vsperf_function_cache;

ALWAYS_INLINE uint64_t cache_key(uintptr_t address)
{
	return address << CACHE_KEY_SHIFT;
}

/* The sum spreads functions over all entries, whether they are aligned or not. */
ALWAYS_INLINE _Atomic uint64_t *cache_entry(uintptr_t address)
{
	uint64_t index = (address + (address >> 4)) & vsperf_function_cache.mask;

	return &vsperf_function_cache.entries[index];
}

#pragma GCC visibility push(hidden)

/* frame is the stack pointer at an entry, and NULL at an exit. */
uint32_t vsperf_function_id(uintptr_t address, const uintptr_t *frame, uintptr_t return_address);
uint32_t vsperf_token_id(uintptr_t function, uintptr_t module);
/* Empty the cache, since a module has gone. */
void vsperf_functions_forget(void);
/* Make the hooks take address for a function that they have seen. */
void vsperf_function_prime(uintptr_t address);

#pragma GCC visibility pop

#endif
