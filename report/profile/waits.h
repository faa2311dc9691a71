/* Where a program's threads were blocked, in terms of its own code. */
#ifndef REPORT_PROFILE_WAITS_H
#define REPORT_PROFILE_WAITS_H

#include "report/profile/idle_threads.h"

/* Both are rows of the tree: the first that were met, of all with these two functions. */
struct wait {
	const struct row *caller; /* the program's innermost function, if the stack has one */
	const struct row *callee; /* the system's function that it called, or NULL */
	uint64_t blocked_ns;
};

struct waits {
	ARRAY(struct wait) all;
};

/* Without the idle rows. False for lack of memory. The caller frees waits->all.items either way. */
bool waits_init(struct waits *waits, const struct profile *profile,
		const struct idle_threads *idle);

#endif
