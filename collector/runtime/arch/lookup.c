/* Adds to a probe's hash table, and keeps it sparse, since each collision costs the probe time. */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/memory.h"

#include <sys/mman.h>

enum { SPARSENESS = 16, GROWTH = 4, MOST_ENTRIES = 1 << 22 };

_Static_assert(offsetof(struct lookup, mask) == LOOKUP_MASK &&
		       offsetof(struct lookup, entries) == LOOKUP_ENTRIES &&
		       offsetof(struct lookup, none) == LOOKUP_NONE,
	       "lookup");

static size_t capacity(const struct lookup *table)
{
	return table->mask / 4 + 1;
}

static void put(const struct lookup *table, const void *item)
{
	uint32_t hash = table->hash_of(item);

	while (lookup_next(table, &hash))
		;
	table->entries[((hash - 4) & table->mask) / 4] = (uintptr_t)item - (uintptr_t)table->none;
}

/* The old entries stay mapped for whoever still reads them, who finds them all free. */
static void grow(struct lookup *table)
{
	size_t count = capacity(table), bytes = count * sizeof(*table->entries);
	struct lookup larger = { (uint32_t)(4 * (GROWTH * count - 1)), 0,
				 vsperf_memory_new(GROWTH * bytes), table->none, table->hash_of };
	_Atomic uintptr_t *old = table->entries;

	if (!larger.entries)
		return;
	for (size_t i = 0; i < count; i++)
		if (old[i])
			put(&larger, (const void *)((uintptr_t)table->none + old[i]));
	table->entries = larger.entries;
	table->mask = larger.mask;
	if (count > LOOKUP_FIRST_ENTRIES)
		system_call(SYS_madvise, old, bytes, MADV_DONTNEED);
}

bool vsperf_lookup_reserve(struct lookup *table)
{
	if (table->count >= capacity(table) / SPARSENESS && capacity(table) < MOST_ENTRIES)
		grow(table);
	return table->count < capacity(table) / 2;
}

void vsperf_lookup_add(struct lookup *table, const void *item)
{
	put(table, item);
	table->count++;
}
