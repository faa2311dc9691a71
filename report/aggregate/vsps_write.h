/* Writes a .vsps: the sums for a few queries, kept in place of the events. */
#ifndef REPORT_AGGREGATE_VSPS_WRITE_H
#define REPORT_AGGREGATE_VSPS_WRITE_H

#include "report/trace/trace.h"

/*
 * Write a .vsps to fd, for the whole run, its phases, the query's cut and the others.
 * faults gets those that were met.
 */
enum vsp_status vsps_write(int fd, const struct trace *trace, const struct query *query,
			   struct cuts others, struct progress progress, struct faults *faults,
			   struct fault *failure);

#endif
