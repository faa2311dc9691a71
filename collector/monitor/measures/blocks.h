/* The live blocks of a heap, by address. Start from zeroes. */
#ifndef COLLECTOR_MONITOR_MEASURES_BLOCKS_H
#define COLLECTOR_MONITOR_MEASURES_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

struct block {
	uint64_t address; /* 0 in a free entry */
	uint64_t bytes, ticks;
	uint32_t source; /* for the heap to give a meaning to */
};

struct blocks {
	struct block *entries;
	size_t count, capacity; /* capacity is 0 or a power of two */
};

/* NULL if there is none. Valid until the next change. */
struct block *blocks_find(const struct blocks *blocks, uint64_t address);
/* There is none at its address. */
void blocks_add(struct blocks *blocks, struct block block);
void blocks_remove(struct blocks *blocks, struct block *block);

#endif
