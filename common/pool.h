/* A pool of strings in which equal strings are one, with one number. Start from zeroes. */
#ifndef COMMON_POOL_H
#define COMMON_POOL_H

#include "common/array.h"
#include "common/map.h"

struct pool {
	ARRAY(char *) strings;
	struct map numbers;
	uint64_t bytes; /* about how much memory it has */
};

/* The string's number, from 1, or 0 for lack of memory. A zero byte in it becomes "\x00". */
uint32_t pool_add(struct pool *pool, const char *data, size_t size);

/* Number 0 is the empty string. Valid until the pool is released. */
static inline const char *pool_get(const struct pool *pool, uint32_t number)
{
	return number ? pool->strings.items[number - 1] : "";
}

void pool_release(struct pool *pool);

#endif
