/* Maps the tables of function ids. They are large and sparse, so only the pages in use cost memory.
 */
#include "collector/monitor/stacks/ids.h"

#include "common/program.h"

#include <sys/mman.h>

enum {
	IDS = 1 << CELL_FUNCTION_BITS,
	ALL_BYTES = IDS * (3 * sizeof(uint32_t) + sizeof(struct plain_call) + 1)
};

void function_ids_init(struct function_ids *ids, const struct function_entry *entries)
{
	uint32_t *tables =
		mmap(NULL, ALL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must_succeed(tables != MAP_FAILED);
	madvise(tables, ALL_BYTES, MADV_NOHUGEPAGE);
	*ids = (struct function_ids){ .hook_ids = tables,
				      .binary_ids = tables + IDS,
				      .method_ids = tables + IDS + IDS,
				      .plain_calls =
					      (struct plain_call *)(tables + IDS + IDS + IDS),
				      .entries = entries };
	ids->sources = (uint8_t *)(ids->plain_calls + IDS);
}

void function_ids_release(struct function_ids *ids)
{
	munmap(ids->hook_ids, ALL_BYTES);
}
