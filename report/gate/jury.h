/*
 * Judges a limit by all the runs, and not by their medians. Each run is *compared* with the limit:
 * for growth, over its own baseline or over each one. The limit is broken or kept only if more of
 * the comparisons agree than chance would explain. Errors end the program.
 */
#ifndef REPORT_GATE_JURY_H
#define REPORT_GATE_JURY_H

#include "report/gate/budget.h"
#include "report/gate/check.h"
#include "report/gate/runs.h"

/* By medians, nothing is polled. A single run is its own median. */
enum method { BY_MEDIANS, BY_SPREAD, BY_PAIRS };

struct quorum {
	uint64_t comparisons;
	uint64_t needed;  /* to agree */
	const char *noun; /* for the comparisons */
};

/* How the runs are judged. The caller fills in the first two. */
struct jury {
	enum method method;
	double confidence;	/* in percent, above 50 and below 100 */
	struct quorum of_level; /* for a limit on the figure itself */
	struct quorum of_growth;
};

/* A run's figure, and for a limit on growth a baseline's. */
struct comparison {
	uint64_t figures[GATE_SIDES];
};

struct poll {
	enum outcome outcome;
	const struct quorum *quorum;
	uint64_t breaches; /* among the comparisons */
	struct comparison middle;
	/* The true figure is likely between these, in the limit's own terms. */
	struct comparison low, high;
	bool is_relative; /* those terms are a percentage of the baseline */
};

/* Fill in the quorums. Refuses runs that are too few to decide anything, or cannot be paired. */
void jury_prepare(struct jury *jury, const struct budget *budget,
		  const struct gate_runs runs[GATE_SIDES]);

/* figures has, for each side, one for each of its runs. */
struct poll jury_poll(const struct jury *jury, const struct limit *limit,
		      const struct gate_runs runs[GATE_SIDES], uint64_t *const figures[GATE_SIDES]);

bool comparison_breaks(const struct comparison *comparison, const struct limit *limit);
/* As a ratio, which is above 1 if it breaks the limit. */
double comparison_excess(const struct comparison *comparison, const struct limit *limit);

#endif
