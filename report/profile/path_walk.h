/*
 * Visits a rollup's call paths depth first, and works out each one's row on the way. Only the rows
 * of the current path exist, so a table of sums needs no row for each path.
 */
#ifndef REPORT_PROFILE_PATH_WALK_H
#define REPORT_PROFILE_PATH_WALK_H

#include "report/aggregate/rollup.h"
#include "report/profile/profile.h"

/* Until it is left, its row lacks what lies below it. */
struct path_visit {
	struct row row;
	uint32_t node;
	bool is_shown;	  /* it or a path below it is worth a row */
	bool has_tallies; /* it or a path below it has some that a profile keeps */
};

struct path_walk {
	const struct profile *profile;
	const struct rollup *rollup;
	struct kin *kin;
	uint32_t *roots; /* by part: its node, or 0 */
	ARRAY(struct path_visit) path;
	uint32_t next; /* the node to enter, or 0 to leave one */
	uint32_t section;
	bool is_leaving;
	bool failed; /* for lack of memory */
};

/* False for lack of memory; release it either way. */
bool path_walk_init(struct path_walk *walk, const struct profile *profile,
		    const struct rollup *rollup);
void path_walk_release(struct path_walk *walk);

/* Start at the root of one of the profile's sections. */
void path_walk_begin(struct path_walk *walk, uint32_t section);

/* Each node comes once as it is entered, and once with is_leaving. NULL at the end. */
const struct path_visit *path_walk_next(struct path_walk *walk);

#endif
