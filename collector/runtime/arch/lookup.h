/*
 * A hash table of addresses that probes read with no lock. An item is in the entry for a quarter of
 * its hash, or in the next that is free. A reader checks what it finds, and may miss an item while
 * the table grows; it then looks again under the sites' lock.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_LOOKUP_H
#define COLLECTOR_RUNTIME_ARCH_LOOKUP_H

#include "collector/runtime/core/runtime.h"

enum { LOOKUP_FIRST_ENTRIES = 1 << 12 };

struct lookup {
	_Atomic uint32_t
		mask; /* 4 times the last index; read before the entries, and written after */
	uint32_t count;
	_Atomic uintptr_t *_Atomic entries; /* each is its item's distance from none */
	const void *none; /* an item that matches nothing, which a free entry gives */
	uint32_t (*hash_of)(const void *item);
};

#define LOOKUP(first_entries, none, hash_of)                                    \
	{                                                                       \
		4 * (LOOKUP_FIRST_ENTRIES - 1), 0, first_entries, none, hash_of \
	}

/* The item in the entry for *hash, which is then moved on to the next. NULL if it is free. */
static inline void *lookup_next(const struct lookup *table, uint32_t *hash)
{
	uint32_t index = (*hash & table->mask) / 4;
	uintptr_t distance = table->entries[index];

	*hash += 4;
	return distance ? (void *)((uintptr_t)table->none + distance) : NULL;
}

#pragma GCC visibility push(hidden)

/* These two are paused, under the sites' lock. The first says whether one more can be added. */
bool vsperf_lookup_reserve(struct lookup *table);
void vsperf_lookup_add(struct lookup *table, const void *item);

#pragma GCC visibility pop

#endif
