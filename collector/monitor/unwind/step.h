/* Goes from one frame of a copied stack to its caller's. */
#ifndef COLLECTOR_MONITOR_UNWIND_STEP_H
#define COLLECTOR_MONITOR_UNWIND_STEP_H

#include "collector/monitor/catalog/places.h"

struct frame_state {
	const struct stack_copy *copy;
	uint64_t registers[MACHINE_REGISTERS], known;
	bool was_interrupted; /* its place is the next instruction to run, and not a return address
			       */
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED, /* the copy ends here, or a register or a rule is missing */
};

/* False if the copy does not have the word at the stack pointer. */
bool frame_top_word(const struct frame_state *state, uint64_t *word);

/* place is NULL for code of no module, which is taken to keep a frame pointer. */
enum step frame_step(struct frame_state *state, const struct catalog *catalog,
		     const struct place *place);

#endif
