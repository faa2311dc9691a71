/* Sums a trace for one query, from its events or from what a .vsps holds. */
#ifndef REPORT_AGGREGATE_AGGREGATE_H
#define REPORT_AGGREGATE_AGGREGATE_H

#include "report/aggregate/sums.h"
#include "report/trace/groups.h"
#include "report/trace/slice.h"

struct aggregate {
	struct slice slice;
	struct groups processes, threads; /* those that the query shows, as it groups them */
	struct sums sums;
	struct faults faults; /* the trace's, and those met in the events */
};

/* VSP_END means that it was cancelled. Release it either way. */
enum vsp_status aggregate_init(struct aggregate *aggregate, const struct trace *trace,
			       const struct query *query, struct progress progress,
			       struct fault *failure);
void aggregate_release(struct aggregate *aggregate);

#endif
