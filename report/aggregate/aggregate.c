/*
 * Sums the files of a trace in turn, with a tree for each thread. Once the threads' own totals are
 * taken, their trees are merged into lanes: sets of threads that no table keeps apart. So memory
 * follows one file's threads, however many files there are.
 */
#include "report/aggregate/aggregate.h"

#include "report/aggregate/cache.h"
#include "report/aggregate/rollup.h"
#include "report/aggregate/vsps_query.h"
#include "report/aggregate/workers.h"

#include <sched.h>
#include <stdlib.h>

enum { MAX_WORKERS = 16 };

static uint32_t count_workers(const struct query *query)
{
	cpu_set_t cpus;

	if (query->workers)
		return query->workers;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > MAX_WORKERS)
		return MAX_WORKERS;
	return (uint32_t)CPU_COUNT(&cpus);
}

/* A lane is known by its first thread. Threads that are groups of their own can share one. */
static uint32_t *find_lanes(const struct aggregate *aggregate, const struct trace *trace,
			    const struct query *query, const bool *shown)
{
	uint32_t *lanes = calloc(trace->threads.count + 1, sizeof(*lanes));
	struct groups labels = { 0 };
	struct map firsts = { 0 };
	bool ok = lanes && groups_init(&labels, trace, MEMBER_THREAD, GROUP_BY_LABEL, shown);

	for (uint32_t i = 0; ok && i < trace->threads.count; i++) {
		const struct trace_thread *thread = &trace->threads.items[i];
		uint64_t key =
			map_pair(aggregate->processes.of_member[thread->process],
				 query->by_thread ? aggregate->threads.of_member[i] :
						    2 * labels.of_member[i] + (*thread->name != 0));

		if (shown[i] && !map_get(&firsts, key))
			ok = map_put(&firsts, key, i + 1);
		lanes[i] = shown[i] ? map_get(&firsts, key) - 1 : NO_INDEX;
	}
	groups_release(&labels);
	map_release(&firsts);
	if (ok)
		return lanes;
	free(lanes);
	return NULL;
}

/* Returns each thread's lane, or NULL for lack of memory. */
static uint32_t *make_groups(struct aggregate *aggregate, const struct trace *trace,
			     const struct query *query)
{
	bool *processes = members_shown(trace, MEMBER_PROCESS, query);
	bool *threads = members_shown(trace, MEMBER_THREAD, query);
	uint32_t *lanes = NULL;

	if (threads &&
	    groups_init(&aggregate->processes, trace, MEMBER_PROCESS, query->grouping, processes) &&
	    groups_init(&aggregate->threads, trace, MEMBER_THREAD, query->grouping, threads))
		lanes = find_lanes(aggregate, trace, query, threads);
	free(processes);
	free(threads);
	return lanes;
}

static bool add_threads(struct sums *sums, struct sums *own, const struct workload *workload)
{
	const struct query *query = workload->query;
	struct rollup rollup;
	bool ok = rollup_init(
		&rollup, own,
		(struct rollup_plan){ .keeps_threads = true, .keeps_pieces = query->cut.by_mark },
		workload->trace, query->raw);

	for (size_t i = 0; ok && i < rollup.parts.all.count; i++) {
		struct part part = rollup.parts.all.items[i];

		ok = totals_are_empty(&rollup.totals[i]) ||
		     array_append(sums->threads,
				  (struct thread_total){ part, workload->lane_of_thread[part.who],
							 rollup.totals[i] });
	}
	rollup_release(&rollup);
	ok = ok && slow_calls_move(&sums->slowest, &own->slowest) &&
	     slow_calls_move(&sums->captured, &own->captured);
	slow_calls_trim(&sums->slowest, query->slowest_calls);
	slow_calls_trim(&sums->captured, query->captured_calls);
	return ok && sums_move_trees(sums, own, workload->lane_of_thread, true);
}

static enum vsp_status add_events(struct sums *sums, struct workload *workload, uint32_t file,
				  struct faults *faults, struct vsp_error *error)
{
	struct sums own;
	enum vsp_status status = sums_init(&own, workload->query->single_calls) ?
					 cache_sum_file(workload, file, &own, faults, error) :
					 no_memory(error);

	if (!status && !add_threads(sums, &own, workload))
		status = no_memory(error);
	sums_release(&own);
	return status;
}

enum vsp_status aggregate_init(struct aggregate *aggregate, const struct trace *trace,
			       const struct query *query, struct progress progress,
			       struct fault *failure)
{
	struct sums *sums = &aggregate->sums;
	struct workload workload = { trace,   query, &aggregate->slice, NULL, count_workers(query),
				     progress };
	enum vsp_status status = VSP_OK;
	uint32_t *lanes;

	*aggregate = (struct aggregate){ .faults = trace->faults };
	workload.lane_of_thread = lanes = make_groups(aggregate, trace, query);
	failure->file = NO_INDEX;
	if (!sums_init(sums, query->single_calls) || !lanes ||
	    !slice_init(&aggregate->slice, trace, &query->cut,
			trace->has_vsps ? 0 : query->phases)) {
		free(lanes);
		return no_memory(&failure->error);
	}
	for (uint32_t i = 0; i < trace->files.count; i++)
		workload.total_events += workers_events_in_file(&workload, i);
	for (uint32_t i = 0; !status && i < trace->files.count; i++) {
		failure->file = i;
		if (trace->files.items[i].is_vsps)
			status = vsps_query_file(&workload, i, &aggregate->slice, sums,
						 &failure->error);
		else
			status =
				add_events(sums, &workload, i, &aggregate->faults, &failure->error);
	}
	tallies_tidy(&sums->forest.tallies);
	free(lanes);
	return status;
}

void aggregate_release(struct aggregate *aggregate)
{
	slice_release(&aggregate->slice);
	groups_release(&aggregate->processes);
	groups_release(&aggregate->threads);
	sums_release(&aggregate->sums);
}
