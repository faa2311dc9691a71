/*
 * Says which functions of two or more runs are the same, for /diff, the browser and budgets alike.
 *
 * Functions match by their module's file name, less any version, and by their own name; never by
 * address or id, so that two builds can be compared. The source file counts only where a name
 * stands for several functions in some run. A program may have been renamed, as app-old to app-new:
 * two programs are one if neither run has the other's, and either they run in the same process
 * group or they are the only such programs left.
 */
#ifndef REPORT_COMPARE_MATCHING_H
#define REPORT_COMPARE_MATCHING_H

#include "report/profile/profile.h"

/* The caller fills in trace and profile, and zeroes the rest. */
struct matched_run {
	const struct trace *trace;
	/* If not NULL, only its process groups count. They should be grouped by label. */
	const struct profile *profile;

	/* By function: a number from 1, which it shares with its like in the other runs. */
	uint32_t *functions;
	uint32_t *modules; /* by function: likewise, for its module */
	/* Its one process group that the first run lacks, and that run's label for it; or NULL. */
	const char *own_label, *first_label;
};

/* Each run is held against the first. False for lack of memory; release them either way. */
bool runs_match(struct matched_run *runs, size_t count);
void matched_run_release(struct matched_run *run);

#endif
