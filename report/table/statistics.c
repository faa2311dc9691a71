/* The table of statistics, and the sorting of lines by one of them. */
#include "report/table/statistics.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

const struct statistic statistics[STATISTICS] = {
	{ { "calls", "NumCalls", QUANTITY_CALLS }, ALWAYS_SHOWN },
	{ { "total", "InclusiveElapsedTime", QUANTITY_TIME, ELAPSED_INCLUSIVE }, ALWAYS_SHOWN },
	{ { "totalcpu", "InclusiveApplicationTime", QUANTITY_TIME, APPLICATION_INCLUSIVE },
	  ALWAYS_SHOWN },
	{ { "share", "InclusiveElapsedTimePercent", QUANTITY_SHARE, ELAPSED_INCLUSIVE }, 5 },
	{ { "own", "ExclusiveElapsedTime", QUANTITY_TIME, ELAPSED_EXCLUSIVE }, ALWAYS_SHOWN },
	{ { "cpu", "ExclusiveApplicationTime", QUANTITY_TIME, APPLICATION_EXCLUSIVE }, 4 },
	{ { "waiting", "", QUANTITY_WAITING }, 1 },
	{ { "blocked", "", QUANTITY_BLOCKED }, 1 },
	{ { "ready", "", QUANTITY_READY }, 1 },
	{ { "mean", "AvgInclusiveElapsedTime", QUANTITY_AVERAGE, ELAPSED_INCLUSIVE }, 2 },
	{ { "median", "P50InclusiveElapsedTime", QUANTITY_PERCENTILE, 50 }, 8 },
	{ { "p90", "P90InclusiveElapsedTime", QUANTITY_PERCENTILE, 90 }, 6 },
	{ { "p99", "P99InclusiveElapsedTime", QUANTITY_PERCENTILE, 99 }, 7 },
	{ { "max", "MaxInclusiveElapsedTime", QUANTITY_MOST, ELAPSED_INCLUSIVE }, 3 },
	{ { "samples", "ExclSamples", QUANTITY_SAMPLES, EXCLUSIVE }, 2 },
	{ { "name", "FunctionName", QUANTITY_FUNCTION_NAME }, ALWAYS_SHOWN },
};

const struct statistic *statistic_named(const char *name)
{
	for (const struct statistic *statistic = statistics; statistic < statistics + STATISTICS;
	     statistic++)
		if (!strcasecmp(name, statistic->column.heading) ||
		    !strcasecmp(name, statistic->column.attribute))
			return statistic;
	return NULL;
}

struct column weight_column(unsigned weight, int side)
{
	struct column column =
		statistics[side == INCLUSIVE ? STATISTIC_TOTAL : STATISTIC_OWN].column;

	if (weight == WEIGHT_CALLS)
		return statistics[STATISTIC_CALLS].column;
	if (weight == WEIGHT_CPU)
		return statistics[side == INCLUSIVE ? STATISTIC_TOTAL_CPU : STATISTIC_CPU].column;
	if (weight >= WEIGHT_METERS) {
		column.quantity = QUANTITY_METER;
		column.kind = METER_KIND(weight - WEIGHT_METERS, side);
	}
	return column;
}

static int compare_lines(const void *left, const void *right, void *statistic)
{
	const struct line *a = left, *b = right;
	const struct column *column = &((const struct statistic *)statistic)->column;
	struct cell first = line_cell(a, column), second = line_cell(b, column);
	int order = first.type == CELL_TEXT ? strcasecmp(first.text, second.text) :
					      COMPARE(second.value, first.value);

	return order ? order : COMPARE(a->row, b->row);
}

void lines_sort(struct line *lines, size_t count, const struct statistic *statistic)
{
	if (count > 1)
		array_sort_with(lines, count, sizeof(*lines), compare_lines,
				(void *)(statistic ? statistic : &statistics[STATISTIC_TOTAL]));
}
