/* The hash map, by open addressing with linear probing. Nothing is ever removed. */
#include "common/map.h"

#include <stdlib.h>

static bool rebuild(struct map *to, const struct map *from, size_t capacity)
{
	struct map fresh = { calloc(capacity, sizeof(struct map_entry)), from->count, capacity };

	if (!fresh.entries)
		return false;
	for (size_t i = 0; i < from->capacity; i++)
		if (from->entries[i].value)
			*map_place(&fresh, from->entries[i].key) = from->entries[i];
	free(to->entries);
	*to = fresh;
	return true;
}

bool map_put(struct map *map, uint64_t key, uint32_t value)
{
	struct map_entry *entry;

	if (3 * map->count >= 2 * map->capacity &&
	    !rebuild(map, map, map->capacity ? 2 * map->capacity : 16))
		return false;
	entry = map_place(map, key);
	map->count += !entry->value;
	*entry = (struct map_entry){ key, value };
	return true;
}

bool map_copy(struct map *to, const struct map *from)
{
	return !from->capacity || rebuild(to, from, from->capacity);
}

void map_release(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
