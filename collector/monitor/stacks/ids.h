/*
 * What the runtime's function ids stand for. The catalog fills these tables in, and the stacks read
 * them.
 */
#ifndef COLLECTOR_MONITOR_STACKS_IDS_H
#define COLLECTOR_MONITOR_STACKS_IDS_H

#include "collector/protocol/arena.h"

#define FUNCTION_EXCLUDED UINT32_MAX
/* Added to the id of a function whose later part this is, which the compiler has split off. */
#define FUNCTION_PART (UINT32_C(1) << 31)

/* Each is indexed by the runtime's id, and has an entry for every id that a cell can hold. */
struct function_ids {
	/* The file's id. It is 0 until the function has been met, and if it has another source. */
	uint32_t *hook_ids, *binary_ids;
	uint8_t *sources;
	const struct function_entry *entries; /* the arena's: valid for an id that has a source */
};

void function_ids_init(struct function_ids *ids, const struct function_entry *entries);
void function_ids_release(struct function_ids *ids);

#endif
