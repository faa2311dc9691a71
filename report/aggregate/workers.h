/* Reads one file's events within a slice, on all cores. */
#ifndef REPORT_AGGREGATE_WORKERS_H
#define REPORT_AGGREGATE_WORKERS_H

#include "report/aggregate/sums.h"
#include "report/trace/slice.h"

struct workload {
	const struct trace *trace;
	const struct query *query;
	const struct slice *slice;
	const uint32_t *lane_of_thread; /* NO_INDEX for a thread that is left out */
	uint32_t workers;
	struct progress progress;
	uint64_t done_events, total_events; /* over all files */
};

/* How many would be read. */
uint64_t workers_events_in_file(const struct workload *workload, uint32_t file);

/* Fill in sums, which has been initialised, with a root for each thread and piece. */
enum vsp_status workers_sum_file(struct workload *workload, uint32_t file, struct sums *sums,
				 struct faults *faults, struct vsp_error *error);

#endif
