/* Goes from one frame of a copied stack to its caller's. */
#ifndef COLLECTOR_MONITOR_UNWIND_STEP_H
#define COLLECTOR_MONITOR_UNWIND_STEP_H

#include "collector/monitor/catalog/places.h"

enum { HAS_LINK_REGISTER = MACHINE_RETURN_REGISTER != MACHINE_PC_REGISTER };

struct frame_state {
	const struct stack_copy *copy;
	uint64_t registers[MACHINE_REGISTERS];
	uint64_t known;	    /* a stack pointer that is not known is the lowest that it may be */
	uint64_t link_slot; /* where a signal has put the link register, or 0 */
	/* How the last step has come here: as in struct frame_extent. */
	uint64_t return_word, return_slot;
	bool came_by_link;
	bool was_interrupted; /* its place is the next instruction to run, and not a return address
			       */
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_LOST_LINK, /* the caller's stack pointer is known, but not the link register */
	STEP_FAILED,	/* the copy ends here, or a register or a rule is missing */
};

/* Where it would return to if it had no frame. False if that is not known. */
bool frame_bare_return(const struct frame_state *state, uint64_t *address);
/* Return there. Unless is_frameless, a function with a link register may have made a frame. */
void frame_step_bare(struct frame_state *state, bool is_frameless);
/* Step by a frame record at the stack pointer, where gcc puts it. */
enum step frame_step_by_bottom(struct frame_state *state);
/* If a signal's frame that needs no rule lies at the stack pointer, step to what it interrupted. */
bool frame_step_signal(struct frame_state *state);

/* place is NULL for code of no module, which is taken to keep a frame pointer. */
enum step frame_step(struct frame_state *state, const struct catalog *catalog,
		     const struct place *place);

#endif
