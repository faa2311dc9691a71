/*
 * A rollup is the sums as one table needs them: the trees that it shows as one are merged, before
 * overhead is subtracted.
 */
#ifndef REPORT_AGGREGATE_ROLLUP_H
#define REPORT_AGGREGATE_ROLLUP_H

#include "report/aggregate/sums.h"

/* Added to a thread group's index, this is the function of the node that stands for the group. */
#define BRANCH_FLAG (UINT32_C(1) << 31)

struct rollup_plan {
	const uint32_t *who_of_thread;	  /* NO_INDEX leaves a thread out; NULL makes all 0 */
	const uint32_t *branch_of_thread; /* for a level below the roots, or NULL */
	bool keeps_threads; /* each thread keeps a root of its own, whatever who_of_thread says */
	bool keeps_pieces, keeps_extremes;
};

/* What tallies add to a node. */
struct node_extras {
	uint64_t samples, ready_ns;
	uint64_t gained_ns; /* CPU time that samples give it */
	bool is_shared;	    /* its own CPU time has been given out by samples */
	bool has_counts, has_measures;
};

struct rollup {
	const struct tree *forest; /* in which no two roots have one part */
	struct parts parts;
	uint32_t *part_of_root;	    /* by key of the sums; NO_INDEX for one that is left out */
	struct tree merged;	    /* if that was needed; its roots' keys are then parts */
	struct totals *totals;	    /* by part */
	struct node_extras *extras; /* by node; NULL if there are no tallies */
	bool raw;
};

/*
 * The sums must outlive it, unless it is merged. False for lack of memory; release it either way.
 */
bool rollup_init(struct rollup *rollup, const struct sums *sums, struct rollup_plan plan,
		 const struct trace *trace, bool raw);
void rollup_release(struct rollup *rollup);

/* For each node, the part of its root. The caller frees it; NULL for lack of memory. */
uint32_t *rollup_parts_of_nodes(const struct rollup *rollup);

/* Whether a node has tallies that a profile keeps. */
static inline bool rollup_has_tallies(const struct rollup *rollup, size_t node)
{
	return rollup->extras && (rollup->extras[node].samples || rollup->extras[node].has_counts ||
				  rollup->extras[node].has_measures);
}

/* A node's own times. This is where overhead is subtracted from the sums. */
struct net_times {
	uint64_t elapsed_ns, application_ns, overhead_ns, uncertainty_ns;
	uint64_t samples, ready_ns;
	uint64_t moved_ns; /* what samples have added to the times; it may wrap below 0 */
};

struct net_times rollup_net_times(const struct rollup *rollup, size_t node);

/*
 * shared_time.c. In a trace, give the functions that lost their probes their time back, by setting
 * gained_ns and is_shared. parts is by node. False for lack of memory.
 */
bool rollup_share_time(struct rollup *rollup, const uint32_t *parts);

#endif
