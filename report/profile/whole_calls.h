/* How long the calls of one function, or of all of a module's functions, took one by one. */
#ifndef REPORT_PROFILE_WHOLE_CALLS_H
#define REPORT_PROFILE_WHOLE_CALLS_H

#include "report/profile/profile.h"

/* The elapsed inclusive times of the calls that were seen from entry to return. */
struct whole_calls {
	struct bin bins[BUCKETS]; /* by rising bucket */
	size_t count;		  /* of bins */
	uint64_t calls, least_ns, most_ns;
};

/* rows is profile->functions or profile->modules. The query must have asked for single calls. */
void whole_calls_find(struct whole_calls *found, const struct profile *profile,
		      const struct rows *rows, const struct row *row);

/* 0 gives the quickest call's exact time, and 100 the slowest's. */
uint64_t whole_calls_percentile_ns(const struct whole_calls *calls, unsigned percent);

#endif
