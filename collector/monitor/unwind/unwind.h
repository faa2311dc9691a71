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

/* Start from zeroes, and use it again and again. */
struct unwound {
	ARRAY(struct place *) frames; /* innermost first; NULL for code of no module */
	enum unwind_end end;
};

void unwind_stack(struct unwound *unwound, const struct stack_copy *copy,
		  const struct address_space *space, struct places *places);

#endif
