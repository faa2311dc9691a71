/* Which processes, or which threads, a report shows as one. */
#ifndef ANALYSIS_GROUPS_H
#define ANALYSIS_GROUPS_H

#include "report/analysis/trace.h"

enum grouping {
	GROUP_BY_NAME,	/* those with one NameProfile name; unnamed ones stay apart */
	GROUP_BY_LABEL, /* also the unnamed ones with one executable, or one kernel name */
};

/* What was recorded in a part of the run, after overhead. */
struct totals {
	uint64_t calls, elapsed_ns, application_ns, overhead_ns, uncertainty_ns;
	uint64_t stall_ns;     /* the part of the overhead that was measured, not calibrated */
	uint32_t top_function; /* the one with the most application time, or NO_INDEX */
};

struct group {
	const char *label;
	uint64_t id; /* the pid or tid of its first member */
	uint32_t members;
	struct totals totals;
};

/* Start from zeroes. */
struct groups {
	ARRAY(struct group) all; /* in order of first member */
	uint32_t *of_member;	 /* by index of process, or of thread */
};

/* Both return false for lack of memory. */
bool groups_of_processes(struct groups *groups, const struct trace *trace, enum grouping grouping);
bool groups_of_threads(struct groups *groups, const struct trace *trace, enum grouping grouping);
void groups_release(struct groups *groups);

#endif
