/*
 * The fast way through a ring, for entries and exits that simply nest and follow each other
 * closely. It gives the same result as frames.h.
 */
#ifndef COLLECTOR_MONITOR_STACKS_NESTING_H
#define COLLECTOR_MONITOR_STACKS_NESTING_H

#include "collector/monitor/stacks/stacks.h"

/* Cells that lie side by side, in one lap of a ring, and what their fields count from. */
struct cell_span {
	const uint64_t *cells;
	size_t count; /* they need not all be filled */
	uint64_t lap, stack_base, window_ticks;
};

static inline bool nesting_is_possible(const struct thread_stacks *stacks,
				       const struct session_clock *clock)
{
	const struct timeline *timeline = stacks->context.timeline;
	const struct frame *top = stack_top(stacks->current);

	return (top->address || call_source_is_managed(frame_source(stacks, top))) &&
	       (!stacks->is_on || (stacks->is_timed && !timeline->after_gap &&
				   timeline->last_ns % clock->step_ns == 0));
}

/* Take cells up to the first that needs anything more. Returns how many were taken. */
size_t nesting_take(struct thread_stacks *stacks, struct cell_span span,
		    const struct session_clock *clock);

#endif
