/* Knows the code of a process's own allocator, which dlopen calls in place of the C library's. */
#ifndef COLLECTOR_MONITOR_ATTACH_ALLOCATORS_H
#define COLLECTOR_MONITOR_ATTACH_ALLOCATORS_H

#include "collector/monitor/attach/target.h"

struct allocators {
	const struct target *target;
	/* malloc and its like, and the functions that they jump to, by their symbols. */
	struct map functions;
};

void allocators_init(struct allocators *allocators, const struct target *target);
void allocators_release(struct allocators *allocators);

/* Whether a frame may be of an allocator. An innermost one is judged more strictly. */
bool allocators_hold(const struct allocators *allocators, const struct place *place,
		     bool is_innermost);

#endif
