/* A hash table of blocks, like common/map.h, but with entries that can be taken out. */
#include "collector/monitor/measures/blocks.h"

#include "common/map.h"
#include "common/program.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

static size_t home_of(const struct blocks *blocks, uint64_t address)
{
	return map_hash(address) & (blocks->capacity - 1);
}

static struct block *place_for(const struct blocks *blocks, uint64_t address)
{
	size_t i = home_of(blocks, address);

	while (blocks->entries[i].address && blocks->entries[i].address != address)
		i = (i + 1) & (blocks->capacity - 1);
	return &blocks->entries[i];
}

struct block *blocks_find(const struct blocks *blocks, uint64_t address)
{
	struct block *block = blocks->capacity ? place_for(blocks, address) : NULL;

	return block && block->address ? block : NULL;
}

static void grow(struct blocks *blocks)
{
	const struct blocks old = *blocks;

	blocks->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	blocks->entries = must_calloc(blocks->capacity, sizeof(*blocks->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].address)
			*place_for(blocks, old.entries[i].address) = old.entries[i];
	free(old.entries);
}

void blocks_add(struct blocks *blocks, struct block block)
{
	if (4 * ++blocks->count > 3 * blocks->capacity)
		grow(blocks);
	*place_for(blocks, block.address) = block;
}

/* Each entry that follows moves into the gap, unless that would put it before its home. */
void blocks_remove(struct blocks *blocks, struct block *block)
{
	const size_t mask = blocks->capacity - 1;
	size_t gap = (size_t)(block - blocks->entries);

	for (size_t i = (gap + 1) & mask; blocks->entries[i].address; i = (i + 1) & mask) {
		if (((i - home_of(blocks, blocks->entries[i].address)) & mask) >=
		    ((i - gap) & mask)) {
			blocks->entries[gap] = blocks->entries[i];
			gap = i;
		}
	}
	blocks->entries[gap].address = 0;
	blocks->count--;
}
