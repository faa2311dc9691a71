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

/* Added to the id of a managed method. Each implies those before it. */
#define METHOD_SUSPENDS (UINT32_C(1) << 31)  /* its call may go on after an exit */
#define METHOD_RESUMES (UINT32_C(1) << 30)   /* an entry is no call, but such a going on */
#define METHOD_CONTINUES (UINT32_C(1) << 29) /* the end of one such method may run the next */
#define METHOD_BITS (METHOD_SUSPENDS | METHOD_RESUMES | METHOD_CONTINUES)

/* What the fast loop needs for an entry of a binary probe. It fills this in once it has met one. */
struct plain_call {
	uint32_t function;
	uint16_t code;	     /* the event's, as bytes */
	uint16_t code_bytes; /* 0 if the function is not plain, or not yet known to be */
};

/* Each is indexed by the runtime's id, and has an entry for every id that a cell can hold. */
struct function_ids {
	/* The file's id. It is 0 until the function has been met, and if it has another source. */
	uint32_t *hook_ids, *binary_ids, *method_ids;
	struct plain_call *plain_calls;
	uint8_t *sources;
	const struct function_entry *entries; /* the arena's: valid for an id that has a source */
};

void function_ids_init(struct function_ids *ids, const struct function_entry *entries);
void function_ids_release(struct function_ids *ids);

#endif
