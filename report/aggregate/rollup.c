/*
 * Merges the trees that a table shows as one, and totals them. Merging is the costly step, and is
 * done only if two roots share a part.
 */
#include "report/aggregate/rollup.h"

#include <stdlib.h>

static struct net_times node_net_times(const struct node *node, struct absence absence, bool raw)
{
	uint64_t overhead_ns = absence.stall_ns + node->probes_ps / 1000, elapsed_ns, away_ns;

	if (overhead_ns > node->elapsed_ns)
		overhead_ns = node->elapsed_ns;
	elapsed_ns = node->elapsed_ns - (raw ? 0 : overhead_ns);
	/* A stall may be a wait for the monitor, so it is never application time. */
	away_ns = absence.off_cpu_ns + (raw ? absence.stall_ns : 0);
	return (struct net_times){ elapsed_ns, elapsed_ns > away_ns ? elapsed_ns - away_ns : 0,
				   overhead_ns, node->error_ps / 1000 };
}

struct net_times rollup_net_times(const struct rollup *rollup, size_t node)
{
	const struct node *sums = &rollup->forest->nodes.items[node];
	struct net_times times =
		node_net_times(sums, node_absence(rollup->forest, sums), rollup->raw);
	uint64_t waiting_ns = times.elapsed_ns - times.application_ns;
	const struct node_extras *extras;

	if (!rollup->extras)
		return times;
	extras = &rollup->extras[node];
	times.moved_ns = extras->gained_ns - (extras->is_shared ? times.application_ns : 0);
	times.application_ns += times.moved_ns;
	times.elapsed_ns += times.moved_ns;
	times.samples = extras->samples;
	times.ready_ns = extras->ready_ns < waiting_ns ? extras->ready_ns : waiting_ns;
	return times;
}

uint32_t *rollup_parts_of_nodes(const struct rollup *rollup)
{
	const struct tree *forest = rollup->forest;
	uint32_t *parts = calloc(forest->nodes.count, sizeof(*parts));

	for (size_t i = 1; parts && i < forest->nodes.count; i++) {
		const struct node *node = &forest->nodes.items[i];

		if (node->parent)
			parts[i] = parts[node->parent];
		else
			parts[i] = forest == &rollup->merged ? node->function :
							       rollup->part_of_root[node->function];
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

static bool take_tallies(struct rollup *rollup, const uint32_t *parts, const struct trace *trace)
{
	if (!rollup->forest->tallies.all.count)
		return true;
	rollup->extras = calloc(rollup->forest->nodes.count, sizeof(*rollup->extras));
	if (!rollup->extras)
		return false;
	array_each(tally, rollup->forest->tallies.all) {
		struct node_extras *extras = &rollup->extras[tally->node];

		if (parts[tally->node] == NO_INDEX)
			continue;
		if (tally->kind == ESCAPE_SAMPLE) {
			extras->samples += tally->count;
			rollup->totals[parts[tally->node]].sampled_ns += tally->ns;
		} else if (tally->kind == ESCAPE_CALLS) {
			extras->has_counts = true;
			rollup->totals[parts[tally->node]].calls += tally->count;
		} else if (tally->kind == ESCAPE_MEASURES) {
			extras->has_measures = rollup->totals[parts[tally->node]].has_measures =
				true;
		} else {
			extras->ready_ns += tally->ns;
		}
	}
	return trace->mode != RECORDED_TRACE || !trace->has_samples ||
	       rollup_share_time(rollup, parts);
}

/* For each node, the function whose code it is: its own, unless that is inlined. */
static uint32_t *find_physical(const struct tree *forest, const struct trace *trace)
{
	uint32_t *physical = calloc(forest->nodes.count, sizeof(*physical));

	for (size_t i = 1; physical && i < forest->nodes.count; i++) {
		const struct node *node = &forest->nodes.items[i];

		if (!node->parent || node->function & BRANCH_FLAG)
			physical[i] = NO_INDEX;
		else if (trace->functions.items[node->function].is_inlined &&
			 physical[node->parent] != NO_INDEX)
			physical[i] = physical[node->parent];
		else
			physical[i] = node->function;
	}
	return physical;
}

static bool find_totals(struct rollup *rollup, const struct trace *trace)
{
	size_t count = rollup->parts.all.count;
	struct leaders leaders = { .most_ns = calloc(count + 1, sizeof(uint64_t)) };
	uint32_t *parts = count ? rollup_parts_of_nodes(rollup) : NULL;
	uint32_t *physical = trace->has_samples ? find_physical(rollup->forest, trace) : NULL;
	bool ok;

	rollup->totals = calloc(count + 1, sizeof(*rollup->totals));
	ok = rollup->totals && leaders.most_ns && (physical || !trace->has_samples) &&
	     (!count || (parts && take_tallies(rollup, parts, trace)));
	for (size_t i = 0; ok && i < count; i++)
		rollup->totals[i].top_function = NO_INDEX;
	for (size_t i = 1; ok && count && i < rollup->forest->nodes.count; i++) {
		const struct node *node = &rollup->forest->nodes.items[i];
		struct net_times times = rollup_net_times(rollup, i);

		if (parts[i] == NO_INDEX)
			continue;
		totals_add(&rollup->totals[parts[i]],
			   &(struct totals){ node->calls, times.elapsed_ns, times.application_ns,
					     times.overhead_ns, times.uncertainty_ns,
					     node_absence(rollup->forest, node).stall_ns,
					     .samples = times.samples,
					     .ready_ns = times.ready_ns });
		if (times.application_ns)
			ok = note_leader(&leaders, parts[i],
					 physical ? physical[i] : node->function,
					 times.application_ns, &rollup->totals[parts[i]]);
	}
	free(physical);
	map_release(&leaders.places);
	free(leaders.sums.items);
	free(leaders.most_ns);
	free(parts);
	return ok;
}

static bool merge(struct rollup *rollup, const struct sums *sums, struct rollup_plan plan)
{
	uint32_t *targets = calloc(sums->roots.all.count + 1, sizeof(*targets));
	bool ok = targets &&
		  tree_init(&rollup->merged, plan.keeps_extremes && sums->forest.has_extremes);

	for (size_t i = 0; ok && i < sums->roots.all.count; i++) {
		if (rollup->part_of_root[i] == NO_INDEX)
			continue;
		targets[i] = tree_child(&rollup->merged, 0, rollup->part_of_root[i]);
		if (targets[i] && plan.branch_of_thread)
			targets[i] = tree_child(
				&rollup->merged, targets[i],
				BRANCH_FLAG | plan.branch_of_thread[sums->roots.all.items[i].who]);
		ok = targets[i];
	}
	ok = ok && tree_merge(&rollup->merged, &sums->forest, targets);
	tallies_tidy(&rollup->merged.tallies);
	tree_drop_index(&rollup->merged);
	rollup->forest = &rollup->merged;
	free(targets);
	return ok;
}

bool rollup_init(struct rollup *rollup, const struct sums *sums, struct rollup_plan plan,
		 const struct trace *trace, bool raw)
{
	size_t roots = sums->roots.all.count, kept = 0;

	*rollup = (struct rollup){ .forest = &sums->forest,
				   .part_of_root = calloc(roots + 1, sizeof(uint32_t)),
				   .raw = raw };
	if (!rollup->part_of_root)
		return false;
	for (size_t i = 0; i < roots; i++) {
		struct part part = sums->roots.all.items[i];

		if (!plan.keeps_threads)
			part.who = plan.who_of_thread ? plan.who_of_thread[part.who] : 0;
		part.piece = plan.keeps_pieces ? part.piece : 0;
		rollup->part_of_root[i] =
			part.who == NO_INDEX ? NO_INDEX : parts_number(&rollup->parts, part);
		if (part.who != NO_INDEX && rollup->part_of_root[i] == NO_INDEX)
			return false;
		kept += part.who != NO_INDEX;
	}
	if ((kept > rollup->parts.all.count || plan.branch_of_thread) && !merge(rollup, sums, plan))
		return false;
	return find_totals(rollup, trace);
}

void rollup_release(struct rollup *rollup)
{
	parts_release(&rollup->parts);
	tree_release(&rollup->merged);
	free(rollup->part_of_root);
	free(rollup->totals);
	free(rollup->extras);
}
