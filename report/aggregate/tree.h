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

/* Time in which a thread did not run its own code. Few paths have any. */
struct absence {
	uint64_t off_cpu_ns, stall_ns;
};

/*
 * One call path. Its sums are exclusive: they count only while it is on top of the stack. A large
 * program has millions, so a node holds only what all need, and a walker reuses what it does not.
 */
struct node {
	uint32_t parent, function;
	uint32_t absence; /* an index of its tree's */
	union {
		uint32_t extremes; /* likewise */
		uint32_t class;	   /* in a walker; 0 until it needs one */
	};
	uint64_t calls, elapsed_ns;
	union {
		struct {
			uint64_t probes_ps; /* what its probes and its callees' add to its time */
			uint64_t error_ps;  /* how unsure that is */
		};
		/* In a walker. */
		struct {
			uint32_t next[2]; /* a guess: the node last entered after its exit, or entry
					   */
			uint64_t resumptions; /* those that went through its probes */
		};
	};
};

/* Over the calls that were seen whole, after overhead. With none, least is UINT64_MAX. */
struct extremes {
	uint64_t least_ns[TIME_KINDS], most_ns[TIME_KINDS];
};

struct tree {
	ARRAY(struct node) nodes;
	ARRAY(struct absence) absences;	 /* the first stands for none */
	ARRAY(struct extremes) extremes; /* likewise; there are more only if has_extremes */
	struct tallies tallies;
	bool has_extremes;

	/* A hash table of nodes, or NULL. Above the mask, a place holds bits of its node's hash. */
	uint32_t *places, place_mask;
};

/* Whatever returns bool here returns false for lack of memory. */
bool tree_init(struct tree *tree, bool has_extremes);
void tree_release(struct tree *tree);

/* Make room for so many nodes in all. */
bool tree_reserve(struct tree *tree, size_t nodes);

/* Adds it if it is new. 0 for lack of memory. */
uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t function);

/* 0 if there is none. Only after a tree_child that has succeeded. */
static inline uint32_t tree_find(const struct tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t hash = (uint32_t)map_hash(map_pair(parent, function)), mask = tree->place_mask;

	for (uint32_t at = hash, place; (place = tree->places[at & mask]); at++) {
		const struct node *node = &tree->nodes.items[place & mask];

		if ((place ^ hash) <= mask && node->parent == parent && node->function == function)
			return place & mask;
	}
	return 0;
}

/* Free the hash table, until tree_child needs it again. */
void tree_drop_index(struct tree *tree);

/* Give back the memory of nodes that will not be read again. */
void tree_discard_nodes(struct tree *tree, size_t first, size_t end);

static inline struct absence node_absence(const struct tree *tree, const struct node *node)
{
	return tree->absences.items[node->absence];
}

static inline const struct extremes *node_extremes(const struct tree *tree, const struct node *node)
{
	return &tree->extremes.items[tree->has_extremes ? node->extremes : 0];
}

/* Without the absence and the extremes, which the next two add. */
static inline void node_add(struct node *sum, const struct node *node)
{
	sum->calls += node->calls;
	sum->elapsed_ns += node->elapsed_ns;
	sum->probes_ps += node->probes_ps;
	sum->error_ps += node->error_ps;
}

bool tree_add_absence(struct tree *tree, uint32_t target, struct absence absence);
bool tree_add_extremes(struct tree *tree, uint32_t target, const struct extremes *extremes);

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

/*
 * Add from's nodes to into. Each root's go below the node that targets has for its key, unless 0.
 */
bool tree_merge(struct tree *into, const struct tree *from, const uint32_t *targets_of_roots);

/* A node's relatives, or 0. */
struct kin {
	uint32_t first_child, next_sibling;
};

/*
 * By node. Siblings are in the order of a list of all nodes that starts with 0, or for NULL, of
 * their indexes. The caller frees it; NULL for lack of memory.
 */
struct kin *tree_link(const struct tree *tree, const uint32_t *order);

static inline bool extremes_are_known(const struct extremes *extremes)
{
	return extremes->least_ns[ELAPSED_INCLUSIVE] != UINT64_MAX;
}

void extremes_init(struct extremes *extremes);
void extremes_add(struct extremes *into, const struct extremes *from, enum time_kind kind);

#endif
