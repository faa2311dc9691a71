/* Builds forests of call paths, and merges one into another. */
#include "report/aggregate/tree.h"

#include <stdlib.h>

void extremes_init(struct extremes *extremes)
{
	for (int kind = 0; kind < TIME_KINDS; kind++) {
		extremes->least_ns[kind] = UINT64_MAX;
		extremes->most_ns[kind] = 0;
	}
}

void extremes_add(struct extremes *into, const struct extremes *from, enum time_kind kind)
{
	if (from->least_ns[kind] < into->least_ns[kind])
		into->least_ns[kind] = from->least_ns[kind];
	if (from->most_ns[kind] > into->most_ns[kind])
		into->most_ns[kind] = from->most_ns[kind];
}

static bool append(struct tree *tree, uint32_t parent, uint32_t function)
{
	size_t count = tree->nodes.count;

	if (count == NO_INDEX || !array_reserve(tree->nodes, count + 1) ||
	    (tree->has_extremes && !array_reserve(tree->extremes, count + 1)))
		return false;
	tree->nodes.items[tree->nodes.count++] =
		(struct node){ .parent = parent, .function = function };
	if (tree->has_extremes)
		extremes_init(&tree->extremes.items[tree->extremes.count++]);
	return true;
}

bool tree_init(struct tree *tree, bool has_extremes)
{
	*tree = (struct tree){ .has_extremes = has_extremes };
	/* An entry that no lookup can match gives the map its first table. */
	return append(tree, 0, 0) && map_put(&tree->children, UINT64_MAX, NO_INDEX);
}

void tree_release(struct tree *tree)
{
	free(tree->nodes.items);
	free(tree->extremes.items);
	free(tree->tallies.all.items);
	map_release(&tree->children);
	*tree = (struct tree){ 0 };
}

uint32_t tree_add(struct tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t child = (uint32_t)tree->nodes.count;

	return append(tree, parent, function) &&
			       map_put(&tree->children, map_pair(parent, function), child) ?
		       child :
		       0;
}

void tree_add_node(struct tree *into, uint32_t target, const struct tree *from, size_t source)
{
	node_add(&into->nodes.items[target], &from->nodes.items[source]);
	for (int kind = 0; into->has_extremes && kind < TIME_KINDS; kind++)
		extremes_add(&into->extremes.items[target], &from->extremes.items[source], kind);
}

bool tree_merge(struct tree *into, const struct tree *from, const uint32_t *targets_of_roots)
{
	uint32_t *targets = calloc(from->nodes.count, sizeof(*targets));
	bool ok = targets;

	for (size_t i = 1; ok && i < from->nodes.count; i++) {
		const struct node *node = &from->nodes.items[i];

		if (!node->parent) {
			targets[i] = targets_of_roots[node->function];
		} else if (targets[node->parent]) {
			ok = (targets[i] = tree_child(into, targets[node->parent], node->function));
			if (ok)
				tree_add_node(into, targets[i], from, i);
		}
	}
	for (size_t i = 0; ok && i < from->tallies.all.count; i++) {
		struct tally tally = from->tallies.all.items[i];

		tally.node = targets[tally.node];
		ok = !tally.node || tallies_add(&into->tallies, tally);
	}
	free(targets);
	return ok;
}
