/* Where each function occurs in a profile, so that a question about a few need not read it all. */
#ifndef REPORT_PROFILE_FUNCTION_INDEX_H
#define REPORT_PROFILE_FUNCTION_INDEX_H

#include "report/profile/profile.h"

/* A profile's lists. */
enum listing { LISTING_TREE, LISTING_FUNCTIONS, LISTING_TALLIES, LISTING_BINS, LISTINGS };

struct function_index {
	const struct profile *profile;
	uint32_t *callers;	/* by row of the tree: the function of its parent, or NO_INDEX */
	size_t *ends[LISTINGS]; /* by function: where its places end */
	uint32_t *places[LISTINGS]; /* indexes of the list, by function and then rising */
};

/* False for lack of memory; release it either way. */
bool function_index_init(struct function_index *index, const struct profile *profile);
void function_index_release(struct function_index *index);

/* The indexes at which a list has a function. */
const uint32_t *function_index_find(const struct function_index *index, enum listing listing,
				    uint32_t function, size_t *count);

#endif
