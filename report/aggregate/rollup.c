/* Merging is the costly part, and is done only if two roots share a part. */
#include "report/aggregate/rollup.h"

#include <stdlib.h>

struct net_times node_net_times(const struct node *node, bool raw)
{
	uint64_t overhead_ns = node->stall_ns + node->probes_ps / 1000, elapsed_ns, away_ns;

	if (overhead_ns > node->elapsed_ns)
		overhead_ns = node->elapsed_ns;
	elapsed_ns = node->elapsed_ns - (raw ? 0 : overhead_ns);
	/* A stall may be a wait for the monitor, so it is never application time. */
	away_ns = node->off_cpu_ns + (raw ? node->stall_ns : 0);
	return (struct net_times){ elapsed_ns, elapsed_ns > away_ns ? elapsed_ns - away_ns : 0,
				   overhead_ns, node->error_ps / 1000 };
}

uint32_t *view_parts_of_nodes(const struct view *view)
{
	const struct tree *forest = view->forest;
	uint32_t *parts = calloc(forest->nodes.count, sizeof(*parts));

	for (size_t i = 1; parts && i < forest->nodes.count; i++) {
		const struct node *node = &forest->nodes.items[i];

		if (node->parent)
			parts[i] = parts[node->parent];
		else
			parts[i] = forest == &view->merged ? node->function :
							     view->part_of_root[node->function];
	}
	return parts;
}

/* Sums application time by part and function, to find each part's top function. */
struct leaders {
	struct map places;
	ARRAY(uint64_t) sums;
	uint64_t *most_ns; /* by part */
};

static bool note_leader(struct leaders *leaders, uint32_t part, uint32_t function, uint64_t ns,
			struct totals *totals)
{
	uint32_t place = map_number(&leaders->places, map_pair(part, function));

	if (!place || (place > leaders->sums.count && !array_append(leaders->sums, 0)))
		return false;
	ns = leaders->sums.items[place - 1] += ns;
	if (ns > leaders->most_ns[part] ||
	    (ns == leaders->most_ns[part] && function < totals->top_function)) {
		leaders->most_ns[part] = ns;
		totals->top_function = function;
	}
	return true;
}

static bool find_totals(struct view *view, bool raw)
{
	size_t count = view->parts.all.count;
	struct leaders leaders = { .most_ns = calloc(count + 1, sizeof(uint64_t)) };
	uint32_t *parts = count ? view_parts_of_nodes(view) : NULL;
	bool ok;

	view->totals = calloc(count + 1, sizeof(*view->totals));
	ok = view->totals && leaders.most_ns && (parts || !count);
	for (size_t i = 0; ok && i < count; i++)
		view->totals[i].top_function = NO_INDEX;
	for (size_t i = 1; ok && count && i < view->forest->nodes.count; i++) {
		const struct node *node = &view->forest->nodes.items[i];
		struct net_times times = node_net_times(node, raw);

		if (parts[i] == NO_INDEX)
			continue;
		totals_add(&view->totals[parts[i]],
			   &(struct totals){ node->calls, times.elapsed_ns, times.application_ns,
					     times.overhead_ns, times.uncertainty_ns,
					     node->stall_ns });
		if (times.application_ns)
			ok = note_leader(&leaders, parts[i], node->function, times.application_ns,
					 &view->totals[parts[i]]);
	}
	map_release(&leaders.places);
	free(leaders.sums.items);
	free(leaders.most_ns);
	free(parts);
	return ok;
}

static bool merge(struct view *view, const struct sums *sums, struct viewing viewing)
{
	uint32_t *targets = calloc(sums->roots.all.count + 1, sizeof(*targets));
	bool ok = targets &&
		  tree_init(&view->merged, viewing.keeps_extremes && sums->forest.has_extremes);

	for (size_t i = 0; ok && i < sums->roots.all.count; i++) {
		if (view->part_of_root[i] == NO_INDEX)
			continue;
		targets[i] = tree_child(&view->merged, 0, view->part_of_root[i]);
		if (targets[i] && viewing.branch_of_thread)
			targets[i] = tree_child(
				&view->merged, targets[i],
				BRANCH_FLAG |
					viewing.branch_of_thread[sums->roots.all.items[i].who]);
		ok = targets[i];
	}
	ok = ok && tree_merge(&view->merged, &sums->forest, targets);
	map_release(&view->merged.children);
	view->forest = &view->merged;
	free(targets);
	return ok;
}

bool view_init(struct view *view, const struct sums *sums, struct viewing viewing, bool raw)
{
	size_t roots = sums->roots.all.count, kept = 0;

	*view = (struct view){ .forest = &sums->forest,
			       .part_of_root = calloc(roots + 1, sizeof(uint32_t)) };
	if (!view->part_of_root)
		return false;
	for (size_t i = 0; i < roots; i++) {
		struct part part = sums->roots.all.items[i];

		if (!viewing.keeps_threads)
			part.who = viewing.who_of_thread ? viewing.who_of_thread[part.who] : 0;
		part.piece = viewing.keeps_pieces ? part.piece : 0;
		view->part_of_root[i] =
			part.who == NO_INDEX ? NO_INDEX : parts_number(&view->parts, part);
		if (part.who != NO_INDEX && view->part_of_root[i] == NO_INDEX)
			return false;
		kept += part.who != NO_INDEX;
	}
	if ((kept > view->parts.all.count || viewing.branch_of_thread) &&
	    !merge(view, sums, viewing))
		return false;
	return find_totals(view, raw);
}

void view_release(struct view *view)
{
	parts_release(&view->parts);
	tree_release(&view->merged);
	free(view->part_of_root);
	free(view->totals);
}
