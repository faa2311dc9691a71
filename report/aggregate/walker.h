/*
 * Adds the events of a batch of chunks to a forest whose functions are one file's ids.
 *
 * A batch is one thread's consecutive chunks, beginning with a key chunk, so any worker can take
 * any batch. Sums need nothing more. A single call's times may span batches: each batch leaves its
 * part of such calls in closed and open, which calls_join puts together in order.
 */
#ifndef REPORT_AGGREGATE_WALKER_H
#define REPORT_AGGREGATE_WALKER_H

#include "report/aggregate/call_classes.h"
#include "report/trace/chunks.h"

#include <stdatomic.h>

struct cost {
	uint64_t elapsed_ns, off_cpu_ns, stall_ns, probes_ps;
};

static inline void cost_add(struct cost *into, const struct cost *from)
{
	into->elapsed_ns += from->elapsed_ns;
	into->off_cpu_ns += from->off_cpu_ns;
	into->stall_ns += from->stall_ns;
	into->probes_ps += from->probes_ps;
}

static inline bool cost_has_absence(const struct cost *cost)
{
	return cost->off_cpu_ns || cost->stall_ns;
}

static inline uint64_t time_less(uint64_t ns, uint64_t less_ns)
{
	return ns > less_ns ? ns - less_ns : 0;
}

/* A call, or the part of it that lies in one batch. */
struct call {
	struct cost own, callees; /* the callees' elapsed time is valid once it is off the stack */
	uint64_t start_ns;
	struct capture *capture; /* NULL unless it has values that the query wants */
	uint32_t node, class;	 /* as they were at its start; class is an index */
	bool whole;
	bool is_plain;	  /* it is whole, has a caller, began in this batch, and has no absence or
			     values */
	bool is_followed; /* it is among the classes' enclosing calls */
};

struct calls {
	ARRAY(struct call) all;
};

struct batch {
	const struct vsp_chunk *chunks;
	size_t count;
	bool continues; /* its first chunk follows the last of the batch before it */

	struct walker *walker; /* which took it */
	struct calls closed;   /* open at its start and closed within it, innermost first */
	struct calls open;     /* open at its end, outermost first */
	bool damaged;
};

/*
 * What all the walkers of one file may still spend. A few bytes of a file can stand for a very deep
 * stack, so without this its reader's memory and time would have no bound.
 */
struct allowance {
	_Atomic int64_t nodes; /* of trees, and calls that batches leave open */
	_Atomic int64_t steps; /* along stacks, at the edges of spans and chunks */
};

struct allowance allowance_for(const struct trace_file *file);

/* The part of a wait that fell to one node. */
struct wait_part {
	uint32_t node;
	uint64_t until_ns; /* of the wait's amount, with the parts before it */
};

enum { RECENT_TALLIES = 1024 };

struct walker {
	const struct trace *trace;
	const struct query *query;
	const struct slice *slice;
	uint32_t file;
	struct chunk_reader reader;
	struct sums sums;
	struct faults faults;
	struct allowance *allowance;
	size_t charged_nodes;

	struct batch *batch;
	struct spans spans;
	uint32_t node, root;
	uint64_t offset_ns;	   /* from the file's times, as those below are, to the slice's */
	uint64_t time_ns, edge_ns; /* at edge_ns, the root changes */
	ARRAY(uint32_t) path;
	struct map_entry *crossings;  /* a cache, from a node and another root to its like there */
	ARRAY(struct wait_part) wait; /* the latest time off the CPU */
	uint64_t wait_end_ns;
	size_t recent_tallies[RECENT_TALLIES]; /* a cache of indexes, which may be stale */

	/* Only for single calls. */
	struct calls stack;
	size_t cut_calls; /* how many of its calls an edge has already cut */
	size_t inherited; /* how many of its calls began before this batch */
	size_t deepest;	  /* the most calls that it has held */
	struct call_classes classes;
};

/* Release it either way. */
enum vsp_status walker_init(struct walker *walker, const struct trace *trace,
			    const struct query *query, const struct slice *slice, uint32_t file,
			    struct allowance *allowance, struct vsp_error *error);
void walker_release(struct walker *walker);

/* Damage is no error: it goes to walker->faults. */
enum vsp_status walker_walk(struct walker *walker, struct batch *batch, struct vsp_error *error);

/* Step down to a child of walker->node. False if memory or the allowance has run out. */
bool walker_descend(struct walker *walker, uint32_t function_id);

/* walk_escapes.c. Tally an escape at walker->node. Fails as walker_descend does. */
bool walker_take_escape(struct walker *walker, const struct vsp_event *event);

/* The same for a charge, after the last batch. */
bool walker_take_charge(struct walker *walker, const struct trace_charge *charge);

/* Why one of those has returned false. */
enum vsp_status walker_explain_failure(const struct walker *walker, struct vsp_error *error);

/* walk_results.c. Add all that it has found, which uses it up. False for lack of memory. */
bool walker_move_sums(struct walker *walker, struct sums *sums);

/* single_calls.c. Take events that lie before the next edge, up to one that needs more care. */
const struct vsp_event *calls_take_plain(struct walker *walker, const struct vsp_event *event,
					 const struct vsp_event *end);

/* These act at walker->node, and return false for lack of memory. */
bool calls_open(struct walker *walker, bool counted, bool has_probes);
bool calls_close(struct walker *walker, bool ended);
bool calls_take_values(struct walker *walker, struct escape *escape);
void calls_cut(struct walker *walker);
void calls_forget(struct walker *walker);
bool calls_end_batch(struct walker *walker);
bool calls_join(struct batch *batches, size_t count);
void calls_release(struct calls *calls);

#endif
