/* A profile's locks, each with the call paths that waited for it and those that held it meanwhile.
 */
#ifndef REPORT_PROFILE_LOCKS_H
#define REPORT_PROFILE_LOCKS_H

#include "report/profile/profile.h"

/* What one call path did with one lock. */
struct lock_use {
	const struct row *row; /* of the tree */
	uint32_t lock;	       /* a number that the uses of one lock share */
	uint32_t measure;      /* VSP_MEASURE_LOCK_WAIT, _LOCK_HELD or _IDLE_WAIT */
	uint64_t count, ns;
};

/* Waiting for work is no contention, so a subject that has both kinds of wait is two of these. */
struct lock {
	const struct trace_subject *subject;
	uint32_t piece;
	bool is_idle;
	uint64_t waits, wait_ns;
	const struct lock_use *uses; /* the waiters and then the holders, each longest first */
	size_t waiters, holders;
};

struct locks {
	ARRAY(struct lock) all; /* by piece; the contended ones first; longest wait first */
	ARRAY(struct lock_use) uses;
};

/*
 * With merges_processes, like paths of all processes are one use. A trace that does not know its
 * locks has none. False for lack of memory; release it either way.
 */
bool locks_init(struct locks *locks, const struct profile *profile, bool merges_processes);
void locks_release(struct locks *locks);

#endif
