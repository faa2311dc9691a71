/* Nothing here recurses: a tree may be a million deep. */
#include "report/analysis/rows.h"

#include <stdlib.h>

/* What the probes of a node's calls, and of its children's, add to its exclusive time. */
struct probe_time {
	uint64_t overhead_ps, uncertainty_ps;
};

static struct probe_time *find_probe_times(const struct trace *trace, const struct tree *tree)
{
	struct probe_time *times = calloc(tree->nodes.count, sizeof(*times));

	for (size_t i = 1; times && i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		const struct probe_cost *cost;

		if (!node->parent)
			continue;
		cost = &trace->costs[trace->functions.items[node->function].source];
		times[i].overhead_ps += node->calls * cost->inner_ps;
		times[i].uncertainty_ps += node->calls * cost->error_ps / 2;
		times[node->parent].overhead_ps += node->calls * cost->outer_ps;
		times[node->parent].uncertainty_ps += node->calls * cost->error_ps / 2;
	}
	return times;
}

static uint64_t less(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* A node's row, with its inclusive times still equal to its exclusive ones. */
static struct row row_of(const struct node *node, struct probe_time probes, bool raw)
{
	uint64_t overhead_ns = node->stall_ns + probes.overhead_ps / 1000;
	uint64_t elapsed_ns, application_ns, uncertainty_ns = probes.uncertainty_ps / 1000;

	if (!node->parent)
		return (struct row){ .function = NO_INDEX };
	if (overhead_ns > node->elapsed_ns)
		overhead_ns = node->elapsed_ns;
	elapsed_ns = node->elapsed_ns - (raw ? 0 : overhead_ns);
	/* A stall may be a wait for the monitor, so it is never application time. */
	application_ns = less(elapsed_ns, node->off_cpu_ns + (raw ? node->stall_ns : 0));
	return (struct row){
		.function = node->function,
		.calls = node->calls,
		.outermost_calls = node->calls,
		.time_ns = { elapsed_ns, elapsed_ns, application_ns, application_ns },
		.overhead_ns = { overhead_ns, overhead_ns },
		.uncertainty_ns = { uncertainty_ns, uncertainty_ns },
	};
}

/* For each node, the group of its root. */
static uint32_t *find_groups(struct grouped_forest forest)
{
	uint32_t *groups = calloc(forest.tree->nodes.count, sizeof(*groups));

	for (size_t i = 1; groups && i < forest.tree->nodes.count; i++) {
		const struct node *node = &forest.tree->nodes.items[i];

		if (node->parent)
			groups[i] = groups[node->parent];
		else
			groups[i] = forest.group_of_key ? forest.group_of_key[node->function] :
							  node->function;
	}
	return groups;
}

/* Sums application time by group and function, to find each group's top function. */
struct leaders {
	struct map places;
	ARRAY(uint64_t) sums;
};

static bool note_leader(struct leaders *leaders, uint32_t group, const struct row *row,
			struct totals *totals)
{
	uint32_t place = map_get(&leaders->places, map_pair(group, row->function));
	uint32_t lead = map_get(&leaders->places, map_pair(group, totals->top_function));
	uint64_t *sums;

	if (!place) {
		place = (uint32_t)leaders->sums.count + 1;
		if (!array_append(leaders->sums, 0) ||
		    !map_put(&leaders->places, map_pair(group, row->function), place))
			return false;
	}
	sums = leaders->sums.items;
	sums[place - 1] += row->time_ns[APPLICATION_EXCLUSIVE];
	if (!lead || sums[place - 1] > sums[lead - 1] ||
	    (sums[place - 1] == sums[lead - 1] && row->function < totals->top_function))
		totals->top_function = row->function;
	return true;
}

bool rows_total(const struct profile *profile, struct grouped_forest forest, struct totals *totals)
{
	struct probe_time *probes = find_probe_times(profile->trace, forest.tree);
	uint32_t *groups = find_groups(forest);
	struct leaders leaders = { 0 };
	bool ok = probes && groups;

	for (size_t i = 1; ok && i < forest.tree->nodes.count; i++) {
		struct row row =
			row_of(&forest.tree->nodes.items[i], probes[i], profile->query.raw);
		struct totals *sum = &totals[groups[i]];

		sum->calls += row.calls;
		sum->stall_ns +=
			row.overhead_ns[EXCLUSIVE] ? forest.tree->nodes.items[i].stall_ns : 0;
		sum->elapsed_ns += row.time_ns[ELAPSED_EXCLUSIVE];
		sum->application_ns += row.time_ns[APPLICATION_EXCLUSIVE];
		sum->overhead_ns += row.overhead_ns[EXCLUSIVE];
		sum->uncertainty_ns += row.uncertainty_ns[EXCLUSIVE];
		if (row.time_ns[APPLICATION_EXCLUSIVE])
			ok = note_leader(&leaders, groups[i], &row, sum);
	}
	map_release(&leaders.places);
	free(leaders.sums.items);
	free(groups);
	free(probes);
	return ok;
}

static void add_inclusive(struct row *into, const struct row *row)
{
	into->time_ns[ELAPSED_INCLUSIVE] += row->time_ns[ELAPSED_INCLUSIVE];
	into->time_ns[APPLICATION_INCLUSIVE] += row->time_ns[APPLICATION_INCLUSIVE];
	into->overhead_ns[INCLUSIVE] += row->overhead_ns[INCLUSIVE];
	into->uncertainty_ns[INCLUSIVE] += row->uncertainty_ns[INCLUSIVE];
}

/* A node that is shown, with what decides its place among its siblings. */
struct placing {
	uint32_t parent, node, tie_break;
	uint32_t size; /* of its subtree */
	uint64_t elapsed_ns;
};

static int compare_placings(const void *left, const void *right)
{
	const struct placing *a = left, *b = right;

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->elapsed_ns != b->elapsed_ns ? COMPARE(b->elapsed_ns, a->elapsed_ns) :
						COMPARE(a->tie_break, b->tie_break);
}

/* Returns the number of nodes shown, which it moves to the front in order of parent and rank. */
static size_t rank_nodes(const struct profile *profile, const struct tree *tree,
			 const struct probe_time *probes, const uint32_t *groups,
			 struct placing *placings)
{
	size_t shown = 0;

	for (size_t i = tree->nodes.count; --i;) {
		const struct node *node = &tree->nodes.items[i];
		struct placing *placing = &placings[i];

		placing->parent = node->parent;
		placing->node = (uint32_t)i;
		placing->tie_break = node->parent ? node->function : groups[i];
		placing->elapsed_ns +=
			row_of(node, probes[i], profile->query.raw).time_ns[ELAPSED_EXCLUSIVE];
		/* A frame that was merely open at the edge of the slice is not worth a row. */
		placing->size += placing->size || node->calls || node->elapsed_ns;
		placings[node->parent].elapsed_ns += placing->elapsed_ns;
		placings[node->parent].size += placing->size;
	}
	for (size_t i = 1; i < tree->nodes.count; i++)
		if (placings[i].size)
			placings[shown++] = placings[i];
	array_sort_items(placings, shown, sizeof(*placings), compare_placings);
	return shown;
}

static bool rows_allocate(struct rows *rows, size_t count, bool extremes)
{
	rows->extremes = extremes ? calloc(count + 1, sizeof(*rows->extremes)) : NULL;
	return array_reserve(rows->all, count + 1) && (rows->extremes || !extremes);
}

/* A parent has its position before its children are met, since it comes before them in the tree. */
static void lay_out(struct profile *profile, const struct tree *tree,
		    const struct probe_time *probes, const uint32_t *groups,
		    const struct placing *placings, uint32_t *positions)
{
	struct rows *rows = &profile->tree;
	uint32_t next = 0;

	for (size_t i = 0; i < rows->all.count; i++) {
		uint32_t node = placings[i].node, parent = placings[i].parent;
		struct row *row;

		if (i && parent != placings[i - 1].parent)
			next = positions[parent] + 1;
		positions[node] = next;
		row = &rows->all.items[next];
		*row = row_of(&tree->nodes.items[node], probes[node], profile->query.raw);
		row->owner = groups[node];
		row->descendants = placings[i].size - 1;
		row->level = parent ? rows->all.items[positions[parent]].level + 1 : 0;
		if (rows->extremes)
			rows->extremes[next] = tree->extremes.items[node];
		next += placings[i].size;
	}
	for (size_t i = rows->all.count; i--;)
		if (placings[i].parent)
			add_inclusive(&rows->all.items[positions[placings[i].parent]],
				      &rows->all.items[positions[placings[i].node]]);
}

static bool build_tree(struct profile *profile, struct grouped_forest forest)
{
	const struct tree *tree = forest.tree;
	struct probe_time *probes = find_probe_times(profile->trace, tree);
	struct placing *placings = calloc(tree->nodes.count, sizeof(*placings));
	uint32_t *positions = calloc(tree->nodes.count, sizeof(*positions));
	uint32_t *groups = find_groups(forest);
	bool ok = probes && placings && positions && groups;
	size_t shown = ok ? rank_nodes(profile, tree, probes, groups, placings) : 0;

	ok = ok && rows_allocate(&profile->tree, shown, tree->has_extremes);
	if (ok) {
		profile->tree.all.count = shown;
		lay_out(profile, tree, probes, groups, placings, positions);
	}
	free(probes);
	free(placings);
	free(positions);
	free(groups);
	return ok;
}

/* A function's row while it is summed, with its extremes beside it for sorting. */
struct function_sum {
	struct row row;
	struct extremes extremes;
	uint32_t rank_of_owner;
	uint32_t open; /* how many of its nodes are on the current path */
};

struct summing {
	ARRAY(struct function_sum) sums;
	ARRAY(uint32_t) path; /* of indexes into sums */
	struct map places;
	uint32_t owners_seen;
};

static void add_node_row(struct function_sum *sum, const struct row *row,
			 const struct extremes *extremes)
{
	bool outermost = !sum->open++;

	sum->row.calls += row->calls;
	sum->row.time_ns[ELAPSED_EXCLUSIVE] += row->time_ns[ELAPSED_EXCLUSIVE];
	sum->row.time_ns[APPLICATION_EXCLUSIVE] += row->time_ns[APPLICATION_EXCLUSIVE];
	sum->row.overhead_ns[EXCLUSIVE] += row->overhead_ns[EXCLUSIVE];
	sum->row.uncertainty_ns[EXCLUSIVE] += row->uncertainty_ns[EXCLUSIVE];
	if (outermost) {
		sum->row.outermost_calls += row->calls;
		add_inclusive(&sum->row, row);
	}
	for (int kind = 0; extremes && kind < TIME_KINDS; kind++)
		if (outermost || kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE)
			extremes_add(&sum->extremes, extremes, kind);
}

static bool sum_row(struct summing *summing, const struct row *row, const struct extremes *extremes)
{
	uint64_t key = map_pair(row->owner, row->function);
	uint32_t place = map_get(&summing->places, key);

	while (summing->path.count && summing->path.count >= row->level)
		summing->sums.items[summing->path.items[--summing->path.count]].open--;
	if (!row->level) {
		summing->owners_seen++;
		return true;
	}
	if (!place) {
		struct function_sum *sum = array_add(summing->sums);

		place = (uint32_t)summing->sums.count;
		if (!sum || !map_put(&summing->places, key, place))
			return false;
		*sum = (struct function_sum){ .row = { .function = row->function,
						       .owner = row->owner },
					      .rank_of_owner = summing->owners_seen };
		extremes_init(&sum->extremes);
	}
	if (!array_append(summing->path, place - 1))
		return false;
	add_node_row(&summing->sums.items[place - 1], row, extremes);
	return true;
}

static int compare_sums(const void *left, const void *right)
{
	const struct function_sum *a = left, *b = right;
	uint64_t a_ns = a->row.time_ns[ELAPSED_INCLUSIVE], b_ns = b->row.time_ns[ELAPSED_INCLUSIVE];

	if (a->rank_of_owner != b->rank_of_owner)
		return COMPARE(a->rank_of_owner, b->rank_of_owner);
	return a_ns != b_ns ? COMPARE(b_ns, a_ns) : COMPARE(a->row.function, b->row.function);
}

static bool build_functions(struct profile *profile)
{
	const struct rows *tree = &profile->tree;
	struct rows *rows = &profile->functions;
	struct summing summing = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < tree->all.count; i++)
		ok = sum_row(&summing, &tree->all.items[i],
			     tree->extremes ? &tree->extremes[i] : NULL);
	ok = ok && rows_allocate(rows, summing.sums.count, tree->extremes);
	if (ok)
		array_sort(summing.sums, compare_sums);
	for (size_t i = 0; ok && i < summing.sums.count; i++) {
		rows->all.items[rows->all.count++] = summing.sums.items[i].row;
		if (rows->extremes)
			rows->extremes[i] = summing.sums.items[i].extremes;
	}
	free(summing.sums.items);
	free(summing.path.items);
	map_release(&summing.places);
	return ok;
}

bool rows_build(struct profile *profile, struct grouped_forest forest)
{
	return build_tree(profile, forest) && build_functions(profile);
}
