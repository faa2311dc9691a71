/*
 * What all of a session's processes and threads share: the system, the file, and what is known of
 * functions.
 */
#ifndef COLLECTOR_MONITOR_TASKS_RECORDING_H
#define COLLECTOR_MONITOR_TASKS_RECORDING_H

#include "collector/monitor/catalog/limiter.h"
#include "collector/monitor/catalog/places.h"
#include "collector/monitor/managed/units.h"
#include "collector/monitor/measures/measures.h"

struct recording {
	struct os *os;
	struct arena *arena; /* the os's, as is the clock */
	const struct session_clock *clock;
	struct recorder recorder;
	struct catalog catalog;
	struct places places;
	struct units units;
	struct measures measures;
	struct limiter limiter;
	enum session_mode mode;
	uint32_t interval_ns; /* between samples, or 0 */
	bool is_busy;	      /* a ring has been found filling fast since the last wait */
	bool has_stopped;     /* nothing more is collected, and slots are not reused */
};

/* Only samples by perf events, with no trigger, need nothing to be loaded into a program. */
static inline bool recording_needs_runtime(const struct recording *recording)
{
	return recording->mode != MODE_SAMPLE || !recording->os->perf ||
	       recording->catalog.selection->triggers;
}

#endif
