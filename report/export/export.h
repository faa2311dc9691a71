/* A profile in the formats of other tools. A failed write shows in the stream's error flag. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "report/profile/profile.h"

#include <stdio.h>

/* What a stack's width stands for, in a format that has only one figure. */
enum weight { WEIGHT_ELAPSED, WEIGHT_CPU, WEIGHT_CALLS };

void export_folded(FILE *out, const struct profile *profile, enum weight weight);
void export_flamegraph(FILE *out, const struct profile *profile, enum weight weight);
void export_pprof(FILE *out, const struct profile *profile, enum weight weight);
/* The profile needs its breakdowns. */
void export_callgrind(FILE *out, const struct profile *profile, enum weight weight);
/* Reads the events again, and ends the program if it cannot. */
void export_chrome(FILE *out, const struct profile *profile, enum weight weight);

static inline uint64_t row_own_weight(const struct row *row, enum weight weight)
{
	if (weight == WEIGHT_CALLS)
		return row->calls;
	return row->time_ns[weight == WEIGHT_CPU ? APPLICATION_EXCLUSIVE : ELAPSED_EXCLUSIVE];
}

/* folded.c. A row of the tree as one line of text. Under /bymark a root has its phase. The caller
 * frees it. */
char *frame_name(const struct profile *profile, const struct row *row);

#endif
