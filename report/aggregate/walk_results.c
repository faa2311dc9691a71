/* Turns a walker's ids into the trace's functions, and its calls into the cost of their probes. */
#include "report/aggregate/walker.h"

#include <stdlib.h>

/* The walker's tree shrinks in steps of so many nodes, as the other grows. */
enum { DISCARDED_NODES = 1 << 14 };

/* Where a walker's node has gone. */
struct target {
	uint32_t node;	/* below which its callees go: its caller's if it is hidden */
	uint32_t timed; /* which has its time */
};

/*
 * A hidden frame with no caller that is shown gives its time to the stand-in for system code. The
 * timed node is 0 for lack of memory.
 */
static struct target add_node(struct tree *into, struct target caller, const struct walker *walker,
			      const struct node *node)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	uint32_t function = file_function(file, node->function);
	const struct trace_function *known = &walker->trace->functions.items[function];
	const struct probe_cost *cost = &file->costs[known->source];
	bool hidden = (walker->query->just_my_code && known->is_foreign) ||
		      (walker->query->folds_inlined && known->is_inlined &&
		       into->nodes.items[caller.node].parent);
	struct target target = { hidden ? caller.node : tree_child(into, caller.node, function) };
	uint64_t probed = node->calls + node->resumptions;
	struct node *timed;

	target.timed = !hidden || into->nodes.items[target.node].parent ?
			       target.node :
			       tree_child(into, target.node, walker->trace->system_code);
	if (!target.timed ||
	    (node->absence &&
	     !tree_add_absence(into, target.timed, node_absence(&walker->sums.forest, node))))
		return (struct target){ 0 };
	timed = &into->nodes.items[target.timed];
	timed->calls += hidden ? 0 : node->calls;
	timed->elapsed_ns += node->elapsed_ns;
	node_add_probes(timed, probed, cost->inner_ps, cost->error_ps);
	node_add_probes(&into->nodes.items[caller.timed], probed, cost->outer_ps, cost->error_ps);
	return target;
}

static bool has_no_row(const struct walker *walker, uint32_t function)
{
	const struct trace_function *known = &walker->trace->functions.items[function];

	return known->is_inlined || (walker->query->just_my_code && known->is_foreign);
}

/* targets is by node of the walker's. */
static bool add_tally(struct tree *into, const struct walker *walker, const struct target *targets,
		      struct tally tally)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	struct target target = targets[tally.node];

	tally.node = target.node;
	if (tally.kind == ESCAPE_MEASURES) {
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
	tally.node = target.timed;
	if (tally.kind == ESCAPE_SAMPLE) {
		const struct node *open = &into->nodes.items[targets[tally.other].timed];

		tally.other =
			open->parent && walker->trace->mode == RECORDED_TRACE ? open->function : 0;
	}
	return !into->nodes.items[tally.node].parent || tallies_add(&into->tallies, tally);
}

bool walker_move_sums(struct walker *walker, struct sums *sums)
{
	struct sums *from = &walker->sums;
	struct target *targets = calloc(from->forest.nodes.count, sizeof(*targets));
	uint32_t *keys = calloc(from->roots.all.count + 1, sizeof(*keys));
	bool ok = targets && keys;

	for (size_t i = 1; ok && i < from->forest.nodes.count; i++) {
		const struct node *node = &from->forest.nodes.items[i];

		if (node->parent && targets[node->parent].node) {
			targets[i] = add_node(&sums->forest, targets[node->parent], walker, node);
			ok = targets[i].timed;
		} else if (!node->parent &&
			   from->roots.all.items[node->function].piece != NO_INDEX) {
			uint32_t root = sums_root(sums, from->roots.all.items[node->function]);

			targets[i] = (struct target){ root, root };
			keys[node->function] = sums->forest.nodes.items[root].function;
			ok = root;
		} else if (!node->parent) {
			keys[node->function] = NO_INDEX;
		}
		if ((i + 1) % DISCARDED_NODES == 0)
			tree_discard_nodes(&from->forest, i + 1 - DISCARDED_NODES, i + 1);
	}
	array_each(record, walker->classes.records)
		ok = ok && tree_add_extremes(&sums->forest, targets[record->node].timed,
					     &record->extremes);
	sums->shares_extremes |= from->shares_extremes;
	array_each(tally, from->forest.tallies.all)
		ok = ok && add_tally(&sums->forest, walker, targets, *tally);
	free(targets);
	tree_release(&from->forest);
	ok = ok && classes_finish(walker) && bins_move(&sums->bins, &from->bins, keys);
	ok = ok && slow_calls_move(&sums->slowest, &walker->sums.slowest) &&
	     slow_calls_move(&sums->captured, &walker->sums.captured);
	free(keys);
	sums_release(from);
	classes_release(walker);
	return ok;
}
