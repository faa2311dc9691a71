/*
 * The table of functions. It is in the arena, so that all processes agree and the monitor can read
 * an id's meaning whenever it meets one. Entries are only added, at the head of a chain.
 */
#include "collector/protocol/arena.h"

static _Atomic uint32_t *bucket_of(const struct arena *arena, const struct function_entry *key)
{
	uint64_t hash = (key->address + (key->module << 29)) * UINT64_C(0x9e3779b97f4a7c15);

	return &arena->buckets[hash >> (64 - arena->layout.bucket_shift)];
}

static bool is_reached(const struct arena *arena, uint32_t id)
{
	return id && id < arena->layout.functions &&
	       id < arena_reach(arena, TABLE_FUNCTIONS, id + 1);
}

static uint32_t find_from(const struct arena *arena, uint32_t id, const struct function_entry *key)
{
	/* Counting the steps ends a chain that a stray write has made circular. */
	for (uint32_t steps = 0; is_reached(arena, id) && steps < arena->layout.functions;
	     steps++) {
		const struct function_entry *entry = &arena->functions[id];

		if (entry->address == key->address && entry->module == key->module &&
		    entry->source == key->source)
			return id;
		id = entry->next;
	}
	return 0;
}

uint32_t vsperf_function_find(const struct arena *arena, const struct function_entry *key)
{
	return find_from(arena, *bucket_of(arena, key), key);
}

uint32_t vsperf_function_add(const struct arena *arena, struct function_entry *key)
{
	_Atomic uint32_t *bucket = bucket_of(arena, key);
	uint32_t id = 0, found;

	for (key->next = *bucket; !(found = find_from(arena, key->next, key));) {
		if (!id && arena->header->functions_used < arena->layout.functions)
			id = FIRST_FUNCTION + arena->header->functions_used++;
		if (!is_reached(arena, id))
			return 0;
		arena->functions[id] = *key;
		if (atomic_compare_exchange_strong(bucket, &key->next, id))
			return id;
	}
	return found;
}
