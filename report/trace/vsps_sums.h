/*
 * What a .vsps holds in place of events: for each of a few queries, the records of its sums. They
 * have been checked to fit together, so their users need not. Functions are still the file's ids.
 */
#ifndef REPORT_TRACE_VSPS_SUMS_H
#define REPORT_TRACE_VSPS_SUMS_H

#include "libvsp/vsps.h"
#include "report/trace/slice.h"

/* The calls of one lane of threads in one piece. Its nodes and bins follow the previous tree's. */
struct vsps_tree {
	uint32_t lane, piece; /* a lane is known by its first thread's index */
	size_t nodes, bins;
};

struct vsps_thread {
	uint32_t thread, lane; /* indexes, in place of the record's ids */
	struct vsps_total total;
};

struct vsps_placed_tally {
	size_t tree, nodes; /* it follows so many nodes of that tree */
	struct vsps_tally tally;
};

struct vsps_sums {
	struct query query;
	struct slice slice; /* with neither spans nor phases */
	ARRAY(struct vsps_piece) pieces;
	ARRAY(struct vsps_tree) trees;
	ARRAY(struct vsps_node) nodes; /* in pre-order; a root's children are at level 1 */
	ARRAY(struct vsps_bin) bins;
	ARRAY(struct vsps_placed_tally) tallies;
	ARRAY(struct vsps_thread) threads;
};

struct loader;

/* Other kinds of record are passed over. */
void vsps_sums_take(struct loader *loader, const struct vsp_record *record);
void vsps_sums_free(struct vsps_sums *sums);

#endif
