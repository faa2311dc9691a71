/* Turns a walker's ids into the trace's functions, and its calls into the cost of their probes. */
#include "report/aggregate/walker.h"

#include <stdlib.h>

/* The walker's tree shrinks in steps of so many nodes, as the other grows. */
enum { DISCARDED_NODES = 1 << 14 };

/* The stand-in for system code has only time. What its frames call or measure is its root's. */
static uint32_t past_system_code(const struct tree *tree, const struct trace *trace, uint32_t index)
{
	const struct node *node = &tree->nodes.items[index];

	return trace->system_code && node->parent && node->function == trace->system_code ?
		       node->parent :
		       index;
}

/*
 * Returns the node that it is added to; 0 for lack of memory. If it is hidden, that is its
 * caller's, or with no caller that is shown, the stand-in for system code.
 */
static uint32_t add_node(struct tree *into, uint32_t caller, const struct walker *walker,
			 size_t index)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	const struct node *node = &walker->sums.forest.nodes.items[index];
	uint32_t function = file_function(file, node->function);
	const struct trace_function *known = &walker->trace->functions.items[function];
	const struct probe_cost *cost = &file->costs[known->source];
	uint32_t above = past_system_code(into, walker->trace, caller);
	bool hidden = (walker->query->just_my_code && known->is_foreign) ||
		      (walker->query->folds_inlined && known->is_inlined &&
		       into->nodes.items[above].parent);
	uint32_t target =
		hidden && into->nodes.items[caller].parent ?
			caller :
			tree_child(into, above, hidden ? walker->trace->system_code : function);
	uint64_t probed = node->calls + node->resumptions;

	if (!target)
		return 0;
	into->nodes.items[target].calls += hidden ? 0 : node->calls;
	into->nodes.items[target].elapsed_ns += node->elapsed_ns;
	if (node->absence &&
	    !tree_add_absence(into, target, node_absence(&walker->sums.forest, node)))
		return 0;
	node_add_probes(&into->nodes.items[target], probed, cost->inner_ps, cost->error_ps);
	node_add_probes(&into->nodes.items[caller], probed, cost->outer_ps, cost->error_ps);
	return target;
}

static bool has_no_row(const struct walker *walker, uint32_t function)
{
	const struct trace_function *known = &walker->trace->functions.items[function];

	return known->is_inlined || (walker->query->just_my_code && known->is_foreign);
}

/* targets has the node that each of the walker's was added to. */
static bool add_tally(struct tree *into, const struct walker *walker, const uint32_t *targets,
		      struct tally tally)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];

	tally.node = targets[tally.node];
	if (tally.kind == ESCAPE_MEASURES) {
		tally.node = past_system_code(into, walker->trace, tally.node);
		tally.subject = map_get(&file->subject_of_id, tally.subject);
		return !tally.node || tallies_add(&into->tallies, tally);
	}
	tally.function = file_function(file, tally.function);
	if (tally.kind == ESCAPE_CALLS) {
		tally.other = file_function(file, tally.other);
		tally.other = has_no_row(walker, tally.other) ? 0 : tally.other;
		return !tally.node || has_no_row(walker, tally.function) ||
		       tallies_add(&into->tallies, tally);
	}
	if (tally.kind == ESCAPE_SAMPLE) {
		const struct node *open = &into->nodes.items[targets[tally.other]];

		tally.other =
			open->parent && walker->trace->mode == RECORDED_TRACE ? open->function : 0;
	}
	return !into->nodes.items[tally.node].parent || tallies_add(&into->tallies, tally);
}

bool walker_move_sums(struct walker *walker, struct sums *sums)
{
	struct sums *from = &walker->sums;
	uint32_t *targets =
		calloc(from->forest.nodes.count + from->roots.all.count, sizeof(*targets));
	uint32_t *keys = targets ? targets + from->forest.nodes.count : NULL;
	bool ok = targets;

	for (size_t i = 1; ok && i < from->forest.nodes.count; i++) {
		const struct node *node = &from->forest.nodes.items[i];

		if (node->parent && targets[node->parent]) {
			ok = (targets[i] =
				      add_node(&sums->forest, targets[node->parent], walker, i));
		} else if (!node->parent &&
			   from->roots.all.items[node->function].piece != NO_INDEX) {
			ok = (targets[i] = sums_root(sums, from->roots.all.items[node->function]));
			keys[node->function] = sums->forest.nodes.items[targets[i]].function;
		} else if (!node->parent) {
			keys[node->function] = NO_INDEX;
		}
		if ((i + 1) % DISCARDED_NODES == 0)
			tree_discard_nodes(&from->forest, i + 1 - DISCARDED_NODES, i + 1);
	}
	array_each(record, walker->classes.records)
		ok = ok &&
		     tree_add_extremes(&sums->forest, targets[record->node], &record->extremes);
	sums->shares_extremes |= from->shares_extremes;
	array_each(tally, from->forest.tallies.all)
		ok = ok && add_tally(&sums->forest, walker, targets, *tally);
	tree_release(&from->forest);
	ok = ok && classes_finish(walker) && bins_move(&sums->bins, &from->bins, keys);
	ok = ok && slow_calls_move(&sums->slowest, &walker->sums.slowest) &&
	     slow_calls_move(&sums->captured, &walker->sums.captured);
	free(targets);
	sums_release(from);
	classes_release(walker);
	return ok;
}
