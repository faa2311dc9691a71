/*
 * The bottom-up tree: below each process group, and each thread group if the profile has those,
 * come the functions; below a function its callers, below those theirs, and so on. Every row has
 * the calls and the own figures of the function at the top of its branch, when that was reached
 * through these callers. Its inclusive and exclusive figures are the same. An inlined frame counts
 * as the function that holds its code.
 *
 * The whole tree can be as large as the square of the call tree, so it grows heaviest row first, up
 * to limits, and then a row at a time on request.
 */
#ifndef REPORT_PROFILE_BOTTOM_UP_H
#define REPORT_PROFILE_BOTTOM_UP_H

#include "report/profile/idle_threads.h"
#include "report/profile/weights.h"

/* What a report takes for most_rows, and what it says if the tree is cut. */
enum { BOTTOM_UP_ROWS = 100000 };
#define BOTTOM_UP_IS_CUT                                                                    \
	"The bottom-up tree is too large to list whole, so some callers are left out; see " \
	"/foldrecursion"

struct bottom_up_plan {
	unsigned weight;    /* of enum weight */
	uint64_t threshold; /* rows with less are left out; in hundredths of a percent */
	uint64_t depth;	    /* levels of functions; 0 for any number */
	size_t most_rows;   /* no more callers are looked for once there are so many */
	const bool *tops;   /* by function: those that may top a branch; NULL for all */
	const struct idle_threads *idle; /* whose rows are left out, or NULL */
	/* Unless it is 0, callers have this threshold instead, of their top function's weight. */
	uint64_t caller_threshold;
};

struct bottom_up {
	/*
	 * The profile, with this tree as its tree: in pre-order, with siblings by falling weight.
	 * It has no other rows, no tallies and no comparison, and is not for profile_free.
	 */
	struct profile view;
	uint64_t left_out; /* rows below the threshold, whose callers were never looked for */
	bool is_cut;	   /* most_rows, or the limit on work, has left some callers out */
	bool is_deeper;	   /* the plan's depth has left some out */
	struct bottom_up_growth *growth;
};

/* The profile must outlive it. These return false for lack of memory; release it either way. */
bool bottom_up_init(struct bottom_up *tree, const struct profile *profile,
		    struct bottom_up_plan plan);
void bottom_up_release(struct bottom_up *tree);

/* Whether a row of the view has callers that are not yet looked for. */
bool bottom_up_can_grow(const struct bottom_up *tree, uint32_t row);

/* Add a level of callers to such a row. It keeps its index, and later rows move. */
bool bottom_up_grow(struct bottom_up *tree, uint32_t row);

#endif
