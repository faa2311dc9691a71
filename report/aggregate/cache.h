/*
 * Keeps the sums of large files in the user's cache, so that a second question reads no events. The
 * cache never changes a number, and no failure of its own is an error.
 */
#ifndef REPORT_AGGREGATE_CACHE_H
#define REPORT_AGGREGATE_CACHE_H

#include "report/aggregate/workers.h"

/* The same as workers_sum_file. */
enum vsp_status cache_sum_file(struct workload *workload, uint32_t file, struct sums *sums,
			       struct faults *faults, struct vsp_error *error);

#endif
