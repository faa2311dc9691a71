/*
 * A statistic is a column that text and the browser can show of any row, and sort by: its calls,
 * one of its times, its samples or its name.
 */
#ifndef REPORT_TABLE_STATISTICS_H
#define REPORT_TABLE_STATISTICS_H

#include "report/profile/weights.h"
#include "report/table/columns.h"

/* The importance of a column that is never left out. */
enum { ALWAYS_SHOWN = 9 };

/* Its heading is also its name for /sort. */
struct statistic {
	struct column column;
	int importance; /* where width is short, the lowest are left out */
};

enum {
	STATISTIC_CALLS,
	STATISTIC_TOTAL,
	STATISTIC_TOTAL_CPU,
	STATISTIC_SHARE,
	STATISTIC_OWN,
	STATISTIC_CPU,
	STATISTIC_WAITING,
	STATISTIC_BLOCKED,
	STATISTIC_READY,
	STATISTIC_AVERAGE,
	STATISTIC_MEDIAN,
	STATISTIC_P90,
	STATISTIC_P99,
	STATISTIC_MOST,
	STATISTIC_SAMPLES,
	STATISTIC_NAME,
	STATISTICS
};

extern const struct statistic statistics[STATISTICS];

/* By its heading or its XML attribute, in any letter case. NULL if there is none. */
const struct statistic *statistic_named(const char *name);

static inline bool statistic_needs_single_calls(const struct statistic *statistic)
{
	return statistic->column.quantity == QUANTITY_PERCENTILE ||
	       statistic->column.quantity == QUANTITY_MOST;
}

/* The figure that one of enum weight stands for. side is INCLUSIVE or EXCLUSIVE. */
struct column weight_column(unsigned weight, int side);

/* Largest first; names in their order. A statistic of NULL is the total time. */
void lines_sort(struct line *lines, size_t count, const struct statistic *statistic);

#endif
