/* Filters and sorts the paired rows of two profiles by how much one figure has changed. */
#ifndef REPORT_COMPARE_CHANGES_H
#define REPORT_COMPARE_CHANGES_H

#include "report/profile/profile.h"

/* A figure is an enum time_kind, FIGURE_CALLS, or a meter that both profiles know. */
enum { FIGURE_CALLS = TIME_KINDS, FIGURE_METERS };

/* meter is one of the later trace's, and side is INCLUSIVE or EXCLUSIVE. */
static inline int figure_of_meter(uint32_t meter, int side)
{
	return FIGURE_METERS + 2 * (int)meter + side;
}

static inline uint32_t figure_meter(int figure)
{
	return (uint32_t)(figure - FIGURE_METERS) / 2;
}

static inline int figure_side(int figure)
{
	return (figure - FIGURE_METERS) % 2;
}

/* The bit of enum unknown that would hide a figure. */
static inline unsigned figure_unknown(int figure)
{
	if (figure >= FIGURE_METERS)
		return 0;
	return figure == FIGURE_CALLS ? UNKNOWN_CALLS : UNKNOWN_TIMES;
}

static inline bool pair_knows(const struct pair *pair, int figure)
{
	return !(pair->unknown & figure_unknown(figure));
}

/* 0 unless both sides know the figure. */
uint64_t pair_distance(const struct profile *profile, const struct pair *pair, int figure);
/* That figure, of the whole of a compared profile or of the earlier one. */
uint64_t profile_figure(const struct profile *profile, bool is_earlier, int figure);

/*
 * Keep the pairs that have changed by threshold hundredths of a percent: of their earlier figure,
 * or for one that is new or gone, of its profile's. False for lack of memory.
 */
bool changes_narrow(const struct profile *profile, struct pairs *pairs, int figure,
		    uint64_t threshold);

/* Of a flat table: the largest change first. */
void changes_sort(const struct profile *profile, struct pairs *pairs, int figure);

#endif
