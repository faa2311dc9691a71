/* All that a session keeps for /allocs, /locks and /counter. */
#ifndef COLLECTOR_MONITOR_MEASURES_MEASURES_H
#define COLLECTOR_MONITOR_MEASURES_MEASURES_H

#include "collector/monitor/measures/charges.h"
#include "collector/monitor/measures/counters.h"
#include "collector/monitor/measures/subjects.h"

struct measure_options {
	uint32_t wants; /* WANTS_ bits */
	const struct counter *counters[MOST_COUNTERS];
	size_t counter_count;
};

struct measures {
	struct charges charges;
	struct subjects subjects;
	struct session_counter {
		const struct counter *counter;
		uint32_t subject;
		struct perf *perf; /* NULL if threads read it themselves */
	} counters[MOST_COUNTERS];
	size_t counter_count;
	bool samples_counters; /* one of them has perf events */
};

/* Before any process joins. */
void measures_init(struct measures *measures, struct catalog *catalog, struct arena_layout *layout,
		   const struct measure_options *options);
void measures_release(struct measures *measures);
/* The programs go on without the session. */
void measures_stop(struct measures *measures);

/* At the session's end: say what is missing. */
void measures_warn(struct measures *measures);

#endif
