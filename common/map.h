/* A hash map from 64-bit keys to 32-bit values other than 0. Start from zeroes. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key;
	uint32_t value;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity; /* capacity is 0 or a power of two */
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return high * (UINT64_C(1) << 32) + low;
}

static inline uint64_t map_hash(uint64_t key)
{
	key *= UINT64_C(0x9e3779b97f4a7c15);
	return (key ^ key >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

static inline struct map_entry *map_place(const struct map *map, uint64_t key)
{
	for (size_t i = map_hash(key);; i++) {
		struct map_entry *entry = &map->entries[i & (map->capacity - 1)];

		if (entry->key == key || !entry->value)
			return entry;
	}
}

/* 0 if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_place(map, key)->value : 0;
}

/* False for lack of memory. */
bool map_put(struct map *map, uint64_t key, uint32_t value);
bool map_copy(struct map *to, const struct map *from);

/* Numbers keys from 1, as they are met. 0 for lack of memory. */
static inline uint32_t map_number(struct map *map, uint64_t key)
{
	uint32_t number = map_get(map, key);

	if (number)
		return number;
	number = (uint32_t)map->count + 1;
	return map_put(map, key, number) ? number : 0;
}

void map_release(struct map *map);

#endif
