/* Builds forests of call paths, and merges one into another. */
#include "report/aggregate/tree.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_PLACES = 16 };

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

void tree_drop_index(struct tree *tree)
{
	free(tree->places);
	tree->places = NULL;
	tree->place_mask = 0;
}

static void enter_in_index(struct tree *tree, uint32_t index)
{
	const struct node *node = &tree->nodes.items[index];
	uint32_t hash = (uint32_t)map_hash(map_pair(node->parent, node->function)), at = hash;

	while (tree->places[at & tree->place_mask])
		at++;
	tree->places[at & tree->place_mask] = (hash & ~tree->place_mask) | index;
}

/* The nodes hold their own keys, so the old index can go before the new one is made. */
static bool make_index(struct tree *tree, size_t nodes)
{
	size_t places = LEAST_PLACES;

	while (places / 4 * 3 <= nodes)
		places *= 2;
	tree_drop_index(tree);
	tree->places = places - 1 <= UINT32_MAX ? calloc(places, sizeof(*tree->places)) : NULL;
	if (!tree->places)
		return false;
	tree->place_mask = (uint32_t)(places - 1);
	for (uint32_t i = 1; i < tree->nodes.count; i++)
		enter_in_index(tree, i);
	return true;
}

static bool index_has_room(const struct tree *tree, size_t nodes)
{
	return nodes < ((size_t)tree->place_mask + 1) / 4 * 3;
}

bool tree_reserve(struct tree *tree, size_t nodes)
{
	return array_reserve(tree->nodes, nodes) &&
	       (index_has_room(tree, nodes) || make_index(tree, nodes));
}

bool tree_init(struct tree *tree, bool has_extremes)
{
	struct extremes none;

	extremes_init(&none);
	*tree = (struct tree){ .has_extremes = has_extremes };
	return array_append(tree->nodes, (struct node){ 0 }) &&
	       array_append(tree->extremes, none) &&
	       array_append(tree->absences, (struct absence){ 0 });
}

void tree_release(struct tree *tree)
{
	free(tree->nodes.items);
	free(tree->extremes.items);
	free(tree->absences.items);
	free(tree->tallies.all.items);
	free(tree->places);
	*tree = (struct tree){ 0 };
}

uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t child;

	if (!tree->places && !make_index(tree, tree->nodes.count))
		return 0;
	child = tree_find(tree, parent, function);
	if (child)
		return child;
	child = (uint32_t)tree->nodes.count;
	if (!tree_reserve(tree, (size_t)child + 1))
		return 0;
	tree->nodes.items[tree->nodes.count++] =
		(struct node){ .parent = parent, .function = function };
	enter_in_index(tree, child);
	return child;
}

void tree_discard_nodes(struct tree *tree, size_t first, size_t end)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *from = (char *)&tree->nodes.items[first], *to = (char *)&tree->nodes.items[end];
	size_t skipped = -(uintptr_t)from % page;

	if ((size_t)(to - from) >= skipped + page)
		madvise(from + skipped, ((size_t)(to - from) - skipped) / page * page,
			MADV_DONTNEED);
}

bool tree_add_absence(struct tree *tree, uint32_t target, struct absence absence)
{
	struct node *node = &tree->nodes.items[target];

	if (!absence.off_cpu_ns && !absence.stall_ns)
		return true;
	if (!node->absence) {
		if (!array_append(tree->absences, (struct absence){ 0 }))
			return false;
		node->absence = (uint32_t)tree->absences.count - 1;
	}
	tree->absences.items[node->absence].off_cpu_ns += absence.off_cpu_ns;
	tree->absences.items[node->absence].stall_ns += absence.stall_ns;
	return true;
}

bool tree_add_extremes(struct tree *tree, uint32_t target, const struct extremes *extremes)
{
	struct node *node = &tree->nodes.items[target];

	if (!tree->has_extremes || !extremes_are_known(extremes))
		return true;
	if (node->extremes) {
		for (int kind = 0; kind < TIME_KINDS; kind++)
			extremes_add(&tree->extremes.items[node->extremes], extremes, kind);
		return true;
	}
	if (!array_append(tree->extremes, *extremes))
		return false;
	node->extremes = (uint32_t)tree->extremes.count - 1;
	return true;
}

static bool add_node(struct tree *into, uint32_t target, const struct tree *from,
		     const struct node *node)
{
	node_add(&into->nodes.items[target], node);
	return tree_add_absence(into, target, node_absence(from, node)) &&
	       tree_add_extremes(into, target, node_extremes(from, node));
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
			targets[i] = tree_child(into, targets[node->parent], node->function);
			ok = targets[i] && add_node(into, targets[i], from, node);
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

struct kin *tree_link(const struct tree *tree, const uint32_t *order)
{
	struct kin *kin = calloc(tree->nodes.count, sizeof(*kin));

	for (uint32_t i = (uint32_t)tree->nodes.count; kin && --i;) {
		uint32_t node = order ? order[i] : i, parent = tree->nodes.items[node].parent;

		kin[node].next_sibling = kin[parent].first_child;
		kin[parent].first_child = node;
	}
	return kin;
}
