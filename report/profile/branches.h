/*
 * The bottom-up tree while it grows. Each row of the call tree is a climber, which goes up its own
 * path one caller at a time. A branch owns a range of the climbers, and growing it parts that range
 * by their next callers. So memory follows the call tree and the rows that are made, and not their
 * product.
 */
#ifndef REPORT_PROFILE_BRANCHES_H
#define REPORT_PROFILE_BRANCHES_H

#include "report/profile/bottom_up.h"

struct climber {
	uint32_t start, next; /* rows of the call tree; next is NO_INDEX when no caller is left */
};

/* Parents come before their children, and siblings are in their order. */
struct branch {
	struct row row;
	uint64_t weight;
	uint64_t top_weight; /* of the function at the top; 0 for a group */
	uint32_t parent;
	uint32_t first, count;	/* its climbers; none once it has grown */
	uint32_t next_position; /* of its next child, while rows are laid out */
	bool has_callers;
};

struct bottom_up_growth {
	const struct profile *profile;
	struct bottom_up_plan plan;
	uint32_t *
		callers; /* by row of the call tree: the nearest above with a function of its own */
	ARRAY(struct climber) climbers;
	struct climber *spare;
	ARRAY(struct branch) branches;
	ARRAY(uint32_t) branch_of_row; /* of the view */
	uint32_t *numbers;    /* by function: its place among the newest siblings, from 1 */
	ARRAY(uint32_t) heap; /* of the branches that are to grow, heaviest first */
};

/* Make a branch for each group, with the climbers of the rows below it. False for lack of memory.
 */
bool branches_plant(struct bottom_up *tree);

/* Add a branch's children, unless it has them. False for lack of memory. */
bool branches_grow(struct bottom_up *tree, uint32_t index);

#endif
