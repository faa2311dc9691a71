/*
 * Hands out the arena's blocks, in which threads keep counters and samples. A block is never given
 * back, so that taking one needs no lock; only the pages of it that are touched cost memory.
 */
#include "collector/protocol/arena.h"
#include "collector/protocol/samples.h"

#include <stddef.h>

uint64_t vsperf_block_bytes(uint32_t block)
{
	return block == SAMPLE_BLOCK ? (sizeof(struct sample_buffer) | (BLOCK_PAGE_BYTES - 1)) + 1 :
				       (uint64_t)BLOCK_PAGE_BYTES << block;
}

static int64_t offset_of(const struct arena *arena, const struct thread_slot *slot, uint32_t block)
{
	uint64_t page = slot->blocks[block];

	if (!page-- ||
	    page + vsperf_block_bytes(block) / BLOCK_PAGE_BYTES > arena->layout.block_pages)
		return -1;
	return (int64_t)(page * BLOCK_PAGE_BYTES);
}

void *vsperf_block_at(const struct arena *arena, const struct thread_slot *slot, uint32_t block)
{
	int64_t offset = offset_of(arena, slot, block);

	return offset < 0 ? NULL : arena->blocks + offset;
}

int64_t vsperf_block_take(const struct arena *arena, struct thread_slot *slot, uint32_t block)
{
	uint32_t pages = (uint32_t)(vsperf_block_bytes(block) / BLOCK_PAGE_BYTES);
	uint32_t used = arena->header->block_pages_used;

	while (!slot->blocks[block]) {
		if ((uint64_t)used + pages > arena->layout.block_pages)
			return -1;
		if (atomic_compare_exchange_weak(&arena->header->block_pages_used, &used,
						 used + pages))
			slot->blocks[block] = used + 1;
	}
	slot->blocks_in_use |= 1U << block;
	return offset_of(arena, slot, block);
}
