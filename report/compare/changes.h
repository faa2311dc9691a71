/* What is done with the pairs of a comparison. */
#ifndef REPORT_COMPARE_CHANGES_H
#define REPORT_COMPARE_CHANGES_H

#include "report/profile/profile.h"

/* A figure is a kind of time, or this. */
enum { FIGURE_CALLS = TIME_KINDS };

uint64_t pair_distance(const struct pair *pair, int figure);
/* The whole profile's. */
uint64_t profile_figure(const struct profile *profile, int figure);

/*
 * Keep the pairs that have changed by threshold hundredths of a percent: of their earlier figure,
 * or for one that is new or gone, of its profile's. False for lack of memory.
 */
bool changes_narrow(const struct profile *profile, struct pairs *pairs, int figure,
		    uint64_t threshold);

/* Of a flat table: the largest change first. */
void changes_sort(struct pairs *pairs, int figure);

#endif
