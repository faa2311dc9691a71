/* Measures are the figures of a row that text and the browser can show and sort by. */
#ifndef REPORT_TABLE_MEASURES_H
#define REPORT_TABLE_MEASURES_H

#include "report/profile/weights.h"
#include "report/table/columns.h"

/* The importance of a column that is never left out. */
enum { ALWAYS_SHOWN = 9 };

/* Its heading is also its name for /sort. */
struct measure {
	struct column column;
	int importance; /* where width is short, the lowest are left out */
};

enum {
	MEASURE_CALLS,
	MEASURE_TOTAL,
	MEASURE_TOTAL_CPU,
	MEASURE_SHARE,
	MEASURE_OWN,
	MEASURE_CPU,
	MEASURE_WAITING,
	MEASURE_BLOCKED,
	MEASURE_READY,
	MEASURE_AVERAGE,
	MEASURE_MEDIAN,
	MEASURE_P90,
	MEASURE_P99,
	MEASURE_MOST,
	MEASURE_SAMPLES,
	MEASURE_NAME,
	MEASURES
};

extern const struct measure measures[MEASURES];

/* By its heading or its XML attribute, in any letter case. NULL if there is none. */
const struct measure *measure_named(const char *name);

static inline bool measure_needs_single_calls(const struct measure *measure)
{
	return measure->column.quantity == QUANTITY_PERCENTILE ||
	       measure->column.quantity == QUANTITY_MOST;
}

/* The figure that one of enum weight stands for. side is INCLUSIVE or EXCLUSIVE. */
struct column weight_column(unsigned weight, int side);

/* Largest first; names in their order. A measure of NULL is the total time. */
void lines_sort(struct line *lines, size_t count, const struct measure *measure);

#endif
