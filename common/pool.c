/* The string pool. Strings are found by their hash; two with one hash take consecutive keys. */
#include "common/pool.h"

#include <stdlib.h>
#include <string.h>

/* Its pointer, its entry in the map, and what malloc adds. */
enum { BYTES_BESIDE_STRING = 80 };

static char *terminated_copy(const char *data, size_t size, uint64_t *hash)
{
	size_t zeroes = 0;
	char *copy, *out;

	for (size_t i = 0; i < size; i++)
		zeroes += !data[i];
	copy = out = malloc(size + 3 * zeroes + 1);
	if (!copy)
		return NULL;
	for (size_t i = 0; i < size; i++) {
		if (data[i])
			*out++ = data[i];
		else
			out = stpcpy(out, "\\x00");
	}
	*out = 0;
	*hash = UINT64_C(0xcbf29ce484222325);
	for (const char *at = copy; at < out; at++)
		*hash = (*hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
	return copy;
}

uint32_t pool_add(struct pool *pool, const char *data, size_t size)
{
	uint32_t number;
	uint64_t key;
	char *copy = terminated_copy(data, size, &key);

	if (!copy)
		return 0;
	while ((number = map_get(&pool->numbers, key)) && strcmp(pool_get(pool, number), copy) != 0)
		key++;
	if (number || !array_reserve(pool->strings, pool->strings.count + 1) ||
	    !map_put(&pool->numbers, key, (uint32_t)pool->strings.count + 1)) {
		free(copy);
		return number;
	}
	pool->strings.items[pool->strings.count++] = copy;
	pool->bytes += strlen(copy) + BYTES_BESIDE_STRING;
	return (uint32_t)pool->strings.count;
}

void pool_release(struct pool *pool)
{
	array_each(string, pool->strings)
		free(*string);
	free(pool->strings.items);
	map_release(&pool->numbers);
	*pool = (struct pool){ 0 };
}
