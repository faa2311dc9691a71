/* A list of mapped blocks, each filled from its start. An unused end is never touched, so is free.
 */
#include "collector/monitor/window/tape.h"

#include "common/program.h"

#include <stdint.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 1 << 18 };

struct tape_block {
	struct tape_block *next;
	size_t bytes, used_bytes;
	size_t things; /* that are not yet dropped */
};

static void add_block(struct tape *tape, size_t thing_bytes)
{
	size_t bytes = thing_bytes + sizeof(struct tape_block) + BLOCK_BYTES;
	struct tape_block *block =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must_succeed(block != MAP_FAILED);
	madvise(block, bytes, MADV_NOHUGEPAGE);
	*block = (struct tape_block){ .bytes = bytes, .used_bytes = sizeof(*block) };
	*(tape->oldest ? &tape->newest->next : &tape->oldest) = block;
	tape->newest = block;
}

void *tape_add(struct tape *tape, size_t bytes)
{
	bytes += -bytes % sizeof(uint64_t);
	if (!tape->oldest || bytes > tape->newest->bytes - tape->newest->used_bytes)
		add_block(tape, bytes);
	tape->newest->things++;
	tape->newest->used_bytes += bytes;
	return (char *)tape->newest + tape->newest->used_bytes - bytes;
}

static void drop_block(struct tape *tape)
{
	struct tape_block *block = tape->oldest;

	tape->oldest = block->next;
	munmap(block, block->bytes);
}

void tape_drop_oldest(struct tape *tape)
{
	if (!--tape->oldest->things)
		drop_block(tape);
}

void tape_release(struct tape *tape)
{
	while (tape->oldest)
		drop_block(tape);
}
