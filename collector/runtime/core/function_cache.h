/* Caches the ids of functions with hooks, and of Mono's methods, by address. */
#ifndef COLLECTOR_RUNTIME_CORE_FUNCTION_CACHE_H
#define COLLECTOR_RUNTIME_CORE_FUNCTION_CACHE_H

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

/* CACHE_MISS or more if it is not there. */
ALWAYS_INLINE uint64_t cached_id(uintptr_t address)
{
	return atomic_load_explicit(cache_entry(address), memory_order_acquire) -
	       cache_key(address);
}

ALWAYS_INLINE void cache_put(uintptr_t address, uint32_t id)
{
	*cache_entry(address) = cache_key(address) + id;
}

#pragma GCC visibility push(hidden)

/* Another function had the entry. */
void vsperf_cache_note_miss(void);
/* Empty it, since a module has gone. */
void vsperf_cache_forget(void);

#pragma GCC visibility pop

#endif
