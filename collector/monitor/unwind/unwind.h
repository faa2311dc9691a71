/* Turns a copy of a stack into its frames, through system libraries, stubs and return sites. */
#ifndef COLLECTOR_MONITOR_UNWIND_UNWIND_H
#define COLLECTOR_MONITOR_UNWIND_UNWIND_H

#include "collector/monitor/catalog/places.h"
#include "collector/monitor/unwind/space.h"

enum unwind_end {
	UNWIND_WHOLE,
	UNWIND_TRUNCATED, /* its outer frames are missing */
	UNWIND_AT_SITE,	  /* at a return site that is not known */
	UNWIND_OVERHEAD, /* the thread was in a probe, a counter or the runtime; there are no frames
			  */
};

/* Where a frame lies, and where its function has got to. */
struct frame_extent {
	uint64_t address;     /* in the program's own code */
	uint64_t low;	      /* its stack pointer */
	uint64_t high;	      /* its caller's, or 0 if that is not known */
	uint64_t return_word; /* its return address as it is kept, signed or not; or 0 */
	uint64_t return_slot; /* where that is kept, or 0 */
	bool returns_by_link; /* it is still in the thread's link register */
	bool is_sure;	      /* a rule or a signal's frame has led on from it, and no guess */
	bool was_interrupted; /* by the stop or by a signal, and not in a call */
	bool is_in_stub, is_in_probe; /* of a stub, the part that is not the function's own */
};

/* Start from zeroes, and use it again and again. */
struct unwound {
	ARRAY(struct place *) frames; /* innermost first; NULL for code of no module */
	enum unwind_end end;
	/* The first address that may be a return site which is not known, or 0. */
	uint64_t stranger;
	bool is_thorough; /* go on through our own code, and fill in the extents */
	ARRAY(struct frame_extent) extents;
};

void unwind_stack(struct unwound *unwound, const struct stack_copy *copy,
		  const struct address_space *space, struct places *places);
/* The same where some sites are not announced, and are to be read from a thread of the process. */
void unwind_past_sites(struct unwound *unwound, const struct stack_copy *copy,
		       struct address_space *space, struct places *places, uint32_t tid);
void unwound_release(struct unwound *unwound);

#endif
