/*
 * Sums are all that is learnt from events, before any overhead is subtracted from the trees. Every
 * table is made from them, and they are what a .vsps holds. Whatever returns bool returns false for
 * lack of memory.
 */
#ifndef REPORT_AGGREGATE_SUMS_H
#define REPORT_AGGREGATE_SUMS_H

#include "report/aggregate/histogram.h"
#include "report/aggregate/slow_calls.h"
#include "report/aggregate/tree.h"

/* What was recorded in a part of the run, after overhead. */
struct totals {
	uint64_t calls, elapsed_ns, application_ns, overhead_ns, uncertainty_ns;
	uint64_t stall_ns;     /* the part of the overhead that was measured, not calibrated */
	uint32_t top_function; /* the one with the most application time, or NO_INDEX */
	uint64_t samples, sampled_ns; /* sampled_ns is the CPU time that they stand for */
	uint64_t ready_ns;	      /* the part of the waiting that was for a core */
	bool has_measures;
};

/* Whose calls a tree holds, and in which piece of the slice. */
struct part {
	uint32_t who; /* a thread, or in a rollup the group that it is counted in */
	uint32_t piece;
};

/* Numbers parts from 0, as they are met. Start from zeroes. */
struct parts {
	ARRAY(struct part) all;
	struct map numbers;
};

struct thread_total {
	struct part part;
	uint32_t lane; /* the thread under whose root its calls are */
	struct totals totals;
};

struct sums {
	struct tree forest;
	struct parts roots; /* by a root's key. Its thread may stand for a whole lane. */
	struct bins bins;   /* of outermost calls that were seen whole, by root and function */
	ARRAY(struct thread_total) threads;
	struct slow_calls slowest, captured;
	bool shares_extremes; /* a node's extremes may be those of its class, as call_classes.h says
			       */
};

/* NO_INDEX for lack of memory. */
uint32_t parts_number(struct parts *parts, struct part part);
/* NO_INDEX if it has not been met. */
uint32_t parts_find(const struct parts *parts, struct part part);
void parts_release(struct parts *parts);

bool sums_init(struct sums *sums, bool has_extremes);
void sums_release(struct sums *sums);

/* The root's node, or 0 for lack of memory. */
uint32_t sums_root(struct sums *sums, struct part part);

/*
 * Add from's trees and bins, each thread's under its lane's root, unless that is NO_INDEX. Uses
 * from up. Unless it keeps pieces, all go to the first.
 */
bool sums_move_trees(struct sums *into, struct sums *from, const uint32_t *lane_of_thread,
		     bool keeps_pieces);

static inline bool totals_are_empty(const struct totals *totals)
{
	return !totals->calls && !totals->elapsed_ns && !totals->overhead_ns && !totals->samples &&
	       !totals->has_measures;
}

/* Without the time spent waiting for a core, where that is known. */
static inline uint64_t totals_blocked_ns(const struct totals *totals)
{
	return totals->elapsed_ns - totals->application_ns - totals->ready_ns;
}

/* The top function is left as it is. */
void totals_add(struct totals *into, const struct totals *from);

#endif
