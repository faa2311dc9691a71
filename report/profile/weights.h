/* A weight is the one figure by which a tree is ordered, cut short, or drawn to scale. */
#ifndef REPORT_PROFILE_WEIGHTS_H
#define REPORT_PROFILE_WEIGHTS_H

#include "report/profile/profile.h"

/* From WEIGHT_METERS on, it is one of the trace's meters. */
enum weight { WEIGHT_ELAPSED, WEIGHT_CPU, WEIGHT_CALLS, WEIGHT_METERS };

static inline uint64_t row_own_weight(const struct profile *profile, const struct row *row,
				      unsigned weight)
{
	if (weight >= WEIGHT_METERS)
		return row_reading(profile, row, weight - WEIGHT_METERS, EXCLUSIVE);
	if (weight == WEIGHT_CALLS)
		return row->calls;
	return row->time_ns[weight == WEIGHT_CPU ? APPLICATION_EXCLUSIVE : ELAPSED_EXCLUSIVE];
}

/* What a share of this weight is of, in one piece. */
static inline uint64_t profile_weight(const struct profile *profile, uint32_t piece,
				      unsigned weight)
{
	const struct totals *whole = profile_whole(profile, piece);

	if (weight >= WEIGHT_METERS)
		return profile_reading(profile, piece, weight - WEIGHT_METERS);
	if (weight == WEIGHT_CALLS)
		return whole->calls;
	return weight == WEIGHT_CPU ? whole->application_ns : whole->elapsed_ns;
}

#endif
