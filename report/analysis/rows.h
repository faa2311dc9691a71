/* From raw sums to reported numbers. This is where overhead is subtracted from the sums. */
#ifndef ANALYSIS_ROWS_H
#define ANALYSIS_ROWS_H

#include "report/analysis/profile.h"

/* A forest in which no two roots belong to one group. */
struct grouped_forest {
	const struct tree *tree;
	const uint32_t *group_of_key; /* NULL if the keys are the groups */
};

/* Both return false for lack of memory. */

/* Fill in profile->tree and profile->functions. The groups are the owners. */
bool rows_build(struct profile *profile, struct grouped_forest forest);

/* Add each root's nodes to its group's totals. */
bool rows_total(const struct profile *profile, struct grouped_forest forest, struct totals *totals);

#endif
