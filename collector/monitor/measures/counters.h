/* The counters that /counter can name. */
#ifndef COLLECTOR_MONITOR_MEASURES_COUNTERS_H
#define COLLECTOR_MONITOR_MEASURES_COUNTERS_H

#include "collector/monitor/os/perf.h"
#include <stdio.h>

enum { MOST_COUNTERS = 8 };

struct counter {
	const char *name, *meaning;
	uint32_t usage; /* a bit for each enum usage_counter that it is the sum of, or else 0 */
	struct perf_event event;
};

/* NULL if there is none. Letter case does not matter. */
const struct counter *counter_by_name(const char *name);

/* NULL, or why perf events cannot count it here. */
const char *counter_refusal(const struct counter *counter);

/* For /querycounters. */
void counters_print(FILE *out);

#endif
