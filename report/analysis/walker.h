/*
 * Adds the events of a run of chunks to a forest.
 *
 * A run is one thread's consecutive chunks, beginning with a key chunk, so any worker can take any
 * run. Sums need nothing more. A call's own times, for the extremes, may span runs: each run leaves
 * its part of such calls in its edges, which calls_join puts together in order.
 */
#ifndef ANALYSIS_WALKER_H
#define ANALYSIS_WALKER_H

#include "report/analysis/slice.h"
#include "report/analysis/tree.h"

struct cost {
	uint64_t elapsed_ns, off_cpu_ns, stall_ns, probes_ps;
};

/* A call, or the part of it that lies in one run. */
struct call {
	struct cost own, callees;
	uint32_t node;
	bool whole;
};

struct calls {
	ARRAY(struct call) all;
};

struct run {
	const struct vsp_chunk *chunks;
	size_t count;
	uint32_t first_key; /* its roots' keys are this, plus a piece; plus slice->pieces if outside
			     */
	bool continues;	    /* its first chunk follows the last of the run before it */

	struct tree *tree;   /* where it was added */
	struct calls closed; /* open at its start and closed within it, innermost first */
	struct calls open;   /* open at its end, outermost first */
	bool damaged;
};

struct walker {
	const struct trace *trace;
	const struct slice *slice;
	struct vsp_decoder *decoder;
	struct tree tree;
	struct faults faults;
	bool raw;

	struct run *run;
	uint32_t node;
	uint64_t time_ns, edge_ns; /* at edge_ns, the root changes */
	struct calls stack;	   /* only with extremes */
	size_t inherited;	   /* how many of its calls began before this run */
	ARRAY(uint32_t) path;
};

enum vsp_status walker_init(struct walker *walker, const struct trace *trace,
			    const struct slice *slice, bool extremes, bool raw,
			    struct vsp_error *error);
void walker_release(struct walker *walker);

/* Damage is no error: it goes to walker->faults. */
enum vsp_status walker_walk(struct walker *walker, struct run *run, struct vsp_error *error);

/* calls.c. Whatever returns bool returns false for lack of memory. */
bool calls_open(struct walker *walker, uint32_t function_id, bool counted);
bool calls_close(struct walker *walker, bool ended);
bool calls_end_run(struct walker *walker);
void calls_join(struct run *runs, size_t count, bool raw);

#endif
