/*
 * A forest of call paths with raw sums. Sums are integers and nothing is subtracted from them here,
 * so forests can be merged in any order with the same result.
 *
 * Node 0 is above the roots. A root's function is a key that its owner gives a meaning to. A parent
 * comes before its children.
 */
#ifndef REPORT_AGGREGATE_TREE_H
#define REPORT_AGGREGATE_TREE_H

#include "report/aggregate/tallies.h"
#include "report/trace/trace.h"

enum time_kind {
	ELAPSED_INCLUSIVE,
	ELAPSED_EXCLUSIVE,
	APPLICATION_INCLUSIVE,
	APPLICATION_EXCLUSIVE,
	TIME_KINDS
};

enum { AFTER_EXIT, AFTER_ENTRY };

/* One call path. Its sums are exclusive: they count only while it is on top of the stack. */
struct node {
	uint32_t parent, function;
	/* A walker's guess at the next call: the node last entered after this one's exit, or entry.
	 */
	uint32_t next[2];
	uint64_t calls, elapsed_ns, off_cpu_ns, stall_ns;
	uint64_t probes_ps; /* what its probes and its callees' add to its time */
	uint64_t error_ps;  /* how unsure that is */
};

/* Over the calls that were seen whole, after overhead. With none, least is UINT64_MAX. */
struct extremes {
	uint64_t least_ns[TIME_KINDS], most_ns[TIME_KINDS];
};

struct tree {
	ARRAY(struct node) nodes;
	ARRAY(struct extremes) extremes; /* for each node, if has_extremes */
	struct map children;
	struct tallies tallies;
	bool has_extremes;
};

/* Whatever returns bool here returns false for lack of memory. */
bool tree_init(struct tree *tree, bool has_extremes);
void tree_release(struct tree *tree);

/* 0 for lack of memory. */
uint32_t tree_add(struct tree *tree, uint32_t parent, uint32_t function);

static inline uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t child = map_place(&tree->children, map_pair(parent, function))->value;

	return child ? child : tree_add(tree, parent, function);
}

static inline void node_add(struct node *sum, const struct node *node)
{
	sum->calls += node->calls;
	sum->elapsed_ns += node->elapsed_ns;
	sum->off_cpu_ns += node->off_cpu_ns;
	sum->stall_ns += node->stall_ns;
	sum->probes_ps += node->probes_ps;
	sum->error_ps += node->error_ps;
}

/* A root gets none: time there, with no function open, counts nowhere. */
static inline void node_add_probes(struct node *node, uint64_t calls, uint64_t cost_ps,
				   uint64_t error_ps)
{
	if (node->parent) {
		node->probes_ps += calls * cost_ps;
		/* Rounded down first, so the sum is the same however calls are shared out. */
		node->error_ps += calls * (error_ps / 2);
	}
}

/* Add the sums of one node, and its extremes. */
void tree_add_node(struct tree *into, uint32_t target, const struct tree *from, size_t source);

/*
 * Add from's nodes to into. Each root's go below the node that targets has for its key, unless 0.
 */
bool tree_merge(struct tree *into, const struct tree *from, const uint32_t *targets_of_roots);

void extremes_init(struct extremes *extremes);
void extremes_add(struct extremes *into, const struct extremes *from, enum time_kind kind);

#endif
