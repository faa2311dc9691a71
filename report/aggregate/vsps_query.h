/* Takes the sums for a query from a .vsps, where the workers would read events. */
#ifndef REPORT_AGGREGATE_VSPS_QUERY_H
#define REPORT_AGGREGATE_VSPS_QUERY_H

#include "report/aggregate/workers.h"

/*
 * Add what one file holds to sums, or refuse, naming the option that it cannot serve. If it is the
 * trace's only file, slice becomes the one that it was written with.
 */
enum vsp_status vsps_query_file(const struct workload *workload, uint32_t file, struct slice *slice,
				struct sums *sums, struct vsp_error *error);

#endif
