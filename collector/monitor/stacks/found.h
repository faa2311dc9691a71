/* Gives a thread the calls that it has entered without probes, as unwinding has found them. */
#ifndef COLLECTOR_MONITOR_STACKS_FOUND_H
#define COLLECTOR_MONITOR_STACKS_FOUND_H

#include "collector/monitor/stacks/stacks.h"

/* One frame of the thread's real stack. */
struct found_frame {
	uint64_t low, high;    /* its stack pointer, and its caller's */
	uint32_t id, function; /* as in struct probe; id is 0 if it has no probe */
	bool had_site;	       /* so a probe has seen a call at this place, which is still open */
};

struct found_frames {
	ARRAY(struct found_frame) all; /* outermost first */
};

/* Frames that probes have seen stay if they are still open. The new ones count as no calls. */
void stacks_adopt(struct thread_stacks *stacks, const struct found_frames *found, uint64_t ticks,
		  uint64_t time_ns);

#endif
