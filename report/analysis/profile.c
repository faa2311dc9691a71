/*
 * Runs a query. The events are gathered once, into a forest that keeps apart whatever any table
 * needs apart: a lane for each pair of process and thread group, and a root for each of its pieces.
 * Each table then merges the roots that it shows as one, before overhead is subtracted.
 */
#include "report/analysis/profile.h"

#include "report/analysis/rows.h"

#include <sched.h>
#include <stdlib.h>

enum { MAX_WORKERS = 16 };

enum view { VIEW_OWNERS, VIEW_PROCESSES, VIEW_THREADS, VIEW_PIECES };

struct builder {
	struct profile *profile;
	uint32_t *lane_of_thread;
	ARRAY(uint32_t) lanes; /* each lane's first thread */
	struct tree forest;
};

static bool find_lanes(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	const struct trace *trace = profile->trace;
	struct map numbers = { 0 };
	bool ok;

	builder->lane_of_thread = calloc(trace->threads.count + 1, sizeof(uint32_t));
	ok = builder->lane_of_thread && array_reserve(builder->lanes, trace->threads.count);
	for (uint32_t i = 0; ok && i < trace->threads.count; i++) {
		uint64_t key =
			map_pair(profile->processes.of_member[trace->threads.items[i].process],
				 profile->threads.of_member[i]);
		uint32_t number = map_get(&numbers, key);

		if (!number) {
			builder->lanes.items[builder->lanes.count++] = i;
			number = (uint32_t)builder->lanes.count;
			ok = map_put(&numbers, key, number);
		}
		builder->lane_of_thread[i] = number - 1;
	}
	map_release(&numbers);
	return ok;
}

static uint32_t group_of_key(const struct builder *builder, enum view view, uint32_t key)
{
	const struct profile *profile = builder->profile;
	uint32_t stride = profile->slice.pieces + 1, thread = builder->lanes.items[key / stride];
	uint32_t process = profile->trace->threads.items[thread].process;

	switch (view) {
	case VIEW_OWNERS:
		return profile->owners.of_member[process];
	case VIEW_PROCESSES:
		return profile->processes.of_member[process];
	case VIEW_THREADS:
		return profile->threads.of_member[thread];
	default:
		return key % stride;
	}
}

/* Set each root's group in keys. Returns whether two roots share one, or -1 for lack of memory. */
static int group_roots(const struct builder *builder, enum view view, uint32_t *keys, size_t groups)
{
	bool *taken = calloc(groups + 1, sizeof(*taken));
	int shared = taken ? 0 : -1;

	for (size_t i = 1; taken && i < builder->forest.nodes.count; i++) {
		const struct node *node = &builder->forest.nodes.items[i];

		if (node->parent)
			continue;
		keys[node->function] = group_of_key(builder, view, node->function);
		shared |= taken[keys[node->function]];
		taken[keys[node->function]] = true;
	}
	free(taken);
	return shared;
}

/* Returns each group's totals, or NULL for lack of memory. VIEW_OWNERS also builds the rows. */
static struct totals *take_view(struct builder *builder, enum view view, size_t groups)
{
	struct profile *profile = builder->profile;
	uint32_t *keys =
		calloc(builder->lanes.count * (profile->slice.pieces + 1) + 1, sizeof(*keys));
	struct totals *totals = calloc(groups + 1, sizeof(*totals));
	int shared = keys && totals ? group_roots(builder, view, keys, groups) : -1;
	struct grouped_forest forest = { &builder->forest, keys };
	struct tree merged = { 0 };
	bool ok = shared >= 0;

	if (shared > 0) {
		ok = tree_init(&merged, view == VIEW_OWNERS && builder->forest.has_extremes) &&
		     tree_merge(&merged, &builder->forest, (struct merging){ .root_keys = keys });
		map_release(&merged.children);
		forest = (struct grouped_forest){ &merged, NULL };
		/* That view comes last, and takes the most memory. */
		if (view == VIEW_OWNERS)
			tree_release(&builder->forest);
	}
	for (size_t i = 0; ok && i < groups; i++)
		totals[i].top_function = NO_INDEX;
	ok = ok && rows_total(profile, forest, totals) &&
	     (view != VIEW_OWNERS || rows_build(profile, forest));
	tree_release(&merged);
	free(keys);
	if (ok)
		return totals;
	free(totals);
	return NULL;
}

static bool total_groups(struct builder *builder, enum view view, struct groups *groups)
{
	struct totals *totals = take_view(builder, view, groups->all.count);

	if (!totals)
		return false;
	for (size_t i = 0; i < groups->all.count; i++)
		groups->all.items[i].totals = totals[i];
	free(totals);
	return true;
}

static bool take_views(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct totals *sum = &profile->totals;

	map_release(&builder->forest.children);
	if (profile->slice.phases.count) {
		profile->pieces = take_view(builder, VIEW_PIECES, profile->slice.pieces);
		if (!profile->pieces)
			return false;
	}
	if (!total_groups(builder, VIEW_THREADS, &profile->threads) ||
	    !total_groups(builder, VIEW_PROCESSES, &profile->processes) ||
	    !total_groups(builder, VIEW_OWNERS, &profile->owners))
		return false;
	sum->top_function = NO_INDEX;
	array_each(owner, profile->owners.all) {
		sum->calls += owner->totals.calls;
		sum->stall_ns += owner->totals.stall_ns;
		sum->elapsed_ns += owner->totals.elapsed_ns;
		sum->application_ns += owner->totals.application_ns;
		sum->overhead_ns += owner->totals.overhead_ns;
		sum->uncertainty_ns += owner->totals.uncertainty_ns;
	}
	return true;
}

static uint32_t count_workers(const struct query *query)
{
	cpu_set_t cpus;

	if (query->workers)
		return query->workers;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > MAX_WORKERS)
		return MAX_WORKERS;
	return (uint32_t)CPU_COUNT(&cpus);
}

static bool prepare(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct trace *trace = profile->trace;
	const struct query *query = &profile->query;

	return slice_between_marks(&profile->slice, trace, query->start_mark, query->end_mark) &&
	       (!query->phases || slice_cut_into_phases(&profile->slice, trace, query->phases)) &&
	       groups_of_processes(&profile->owners, trace, query->grouping) &&
	       groups_of_processes(&profile->processes, trace, GROUP_BY_NAME) &&
	       groups_of_threads(&profile->threads, trace, GROUP_BY_NAME) && find_lanes(builder) &&
	       tree_init(&builder->forest, query->extremes);
}

enum vsp_status profile_run(struct profile **out, const struct trace *trace,
			    const struct query *query, struct progress progress,
			    struct vsp_error *error)
{
	struct profile *profile = calloc(1, sizeof(*profile));
	struct builder builder = { .profile = profile };
	enum vsp_status status;

	*out = NULL;
	if (!profile)
		return no_memory(error);
	*profile = (struct profile){ .trace = trace, .query = *query, .faults = trace->faults };
	if (prepare(&builder))
		status = gather(&(struct gathering){ trace, &profile->slice, builder.lane_of_thread,
						     (uint32_t)builder.lanes.count,
						     count_workers(query), query->raw, progress },
				&builder.forest, &profile->faults, error);
	else
		status = no_memory(error);
	if (!status && !take_views(&builder))
		status = no_memory(error);

	tree_release(&builder.forest);
	free(builder.lane_of_thread);
	free(builder.lanes.items);
	if (status)
		profile_free(profile);
	else
		*out = profile;
	return status;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	slice_release(&profile->slice);
	groups_release(&profile->owners);
	groups_release(&profile->processes);
	groups_release(&profile->threads);
	free(profile->pieces);
	free(profile->tree.all.items);
	free(profile->tree.extremes);
	free(profile->functions.all.items);
	free(profile->functions.extremes);
	free(profile);
}

uint64_t row_average_ns(const struct row *row, enum time_kind kind)
{
	bool inclusive = kind == ELAPSED_INCLUSIVE || kind == APPLICATION_INCLUSIVE;
	uint64_t calls = inclusive ? row->outermost_calls : row->calls;

	return calls ? row->time_ns[kind] / calls : 0;
}

uint64_t row_least_ns(const struct rows *rows, const struct row *row, enum time_kind kind)
{
	uint64_t ns = rows->extremes ? rows->extremes[row - rows->all.items].least_ns[kind] : 0;

	return ns == UINT64_MAX ? 0 : ns;
}

uint64_t row_most_ns(const struct rows *rows, const struct row *row, enum time_kind kind)
{
	return rows->extremes ? rows->extremes[row - rows->all.items].most_ns[kind] : 0;
}

uint64_t share_of(uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)(((unsigned __int128)part * 10000 + whole / 2) / whole) : 0;
}

uint64_t row_share(const struct profile *profile, const struct row *row, enum time_kind kind)
{
	return share_of(row->time_ns[kind], kind < APPLICATION_INCLUSIVE ?
						    profile->totals.elapsed_ns :
						    profile->totals.application_ns);
}
