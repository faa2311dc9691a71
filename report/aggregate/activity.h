/* When groups of threads were running, and when waiting, in equal steps of time. */
#ifndef REPORT_AGGREGATE_ACTIVITY_H
#define REPORT_AGGREGATE_ACTIVITY_H

#include "report/trace/trace.h"

/* Summed over a lane's threads, with the probes' overhead left in. */
struct activity_cell {
	uint64_t recorded_ns; /* with a function open */
	uint64_t busy_ns;     /* the part of that on the CPU */
};

struct activity {
	const uint32_t *lane_of_thread; /* NO_INDEX leaves a thread out */
	uint64_t start_ns, end_ns;	/* at least a nanosecond a column */
	size_t lanes, columns;
	struct activity_cell *cells; /* the caller's, zeroed: by lane, then by column */
};

/* Fill the cells. VSP_END means that it was cancelled. Damage is no error. */
enum vsp_status activity_measure(struct activity *activity, const struct trace *trace,
				 struct progress progress, struct fault *failure);

/* Where a column begins. Column number columns begins at the end. */
static inline uint64_t activity_time_ns(const struct activity *activity, size_t column)
{
	return !activity->columns ?
		       activity->start_ns :
		       activity->start_ns + (uint64_t)(((unsigned __int128)(activity->end_ns -
									    activity->start_ns) *
								column +
							activity->columns - 1) /
						       activity->columns);
}

/* Of a time within the range. */
static inline size_t activity_column(const struct activity *activity, uint64_t time_ns)
{
	return (size_t)((unsigned __int128)(time_ns - activity->start_ns) * activity->columns /
			(activity->end_ns - activity->start_ns));
}

#endif
