/*
 * The call paths or the functions that have measures, each summed over all processes, so that the
 * many workers of a server make one line. The profile's trace must know a measure.
 */
#ifndef REPORT_PROFILE_METERED_H
#define REPORT_PROFILE_METERED_H

#include "report/profile/profile.h"

struct metered {
	const struct row *row; /* the first of those that it sums */
	uint32_t piece;
	size_t first_value;
};

struct metered_list {
	ARRAY(struct metered) all; /* by piece */
	ARRAY(uint64_t) values;
};

/* rows is the profile's tree or its functions. False for lack of memory; release it either way. */
bool metered_list_init(struct metered_list *list, const struct profile *profile,
		       const struct rows *rows);
void metered_list_release(struct metered_list *list);

/* Make a copy of a list stand for its items of one piece. The copy is not released. */
void metered_list_narrow(struct metered_list *copy, uint32_t piece);

/* By piece, and then largest first. side is INCLUSIVE or EXCLUSIVE. */
void metered_list_sort(struct metered_list *list, uint32_t meter, int side);

static inline uint64_t metered_reading(const struct metered_list *list, const struct metered *item,
				       uint32_t meter, int side)
{
	return list->values.items[item->first_value + 2 * (size_t)meter + (size_t)side];
}

/*
 * For each row of the tree, the first with the same path in any process. The caller frees it; NULL
 * for lack of memory.
 */
uint32_t *like_paths(const struct profile *profile);

#endif
