/*
 * Cuts a file's chunks into batches, has a thread on each core walk them, and merges the results.
 * Batches are cut the same way for any number of workers, so the sums never depend on that.
 */
#include "report/aggregate/workers.h"

#include "report/aggregate/walker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BATCH_CHUNKS = 4 };

struct work {
	const struct workload *workload;
	ARRAY(struct batch) batches;
	_Atomic uint64_t next_batch, done_events;
	atomic_bool stopped;
};

struct worker {
	struct work *work;
	struct walker walker;
	struct vsp_error error;
	enum vsp_status status;
	pthread_t thread;
	bool started;
};

static uint64_t events_in(const struct vsp_chunk *chunks, size_t count)
{
	uint64_t events = 0;

	for (size_t i = 0; i < count; i++)
		events += chunks[i].count;
	return events;
}

static size_t wanted_chunks(const struct workload *workload, size_t first, size_t end, size_t *next)
{
	size_t needed = chunks_needed(workload->trace, workload->slice, first, end, next);

	return workload->lane_of_thread[workload->trace->chunks.items[first].thread] == NO_INDEX ?
		       0 :
		       needed;
}

void workers_count_events(struct workload *workload)
{
	const struct trace *trace = workload->trace;

	for (size_t first = 0, next; first < trace->chunks.count; first = next)
		workload->total_events +=
			events_in(&trace->chunks.items[first],
				  wanted_chunks(workload, first, trace->chunks.count, &next));
}

/* Add a key chunk and those that depend on it. */
static bool add_chunks(struct work *work, const struct vsp_chunk *chunks, size_t count)
{
	struct batch *last =
		work->batches.count ? &work->batches.items[work->batches.count - 1] : NULL;
	bool continues =
		last && last->chunks + last->count == chunks && chunk_follows(chunks - 1, chunks);

	if (continues && last->count < BATCH_CHUNKS) {
		last->count += count;
		return true;
	}
	return array_append(
		work->batches,
		(struct batch){ .chunks = chunks, .count = count, .continues = continues });
}

static bool plan_batches(struct work *work, const struct trace_file *file)
{
	size_t end = file->first_chunk + file->chunks;

	for (size_t first = file->first_chunk, next; first < end; first = next) {
		size_t needed = wanted_chunks(work->workload, first, end, &next);

		if (needed &&
		    !add_chunks(work, &work->workload->trace->chunks.items[first], needed))
			return false;
	}
	return true;
}

static void work_on(struct worker *worker, struct progress progress)
{
	struct work *work = worker->work;

	for (uint64_t i; !work->stopped && (i = work->next_batch++) < work->batches.count;) {
		struct batch *batch = &work->batches.items[i];

		worker->status = walker_walk(&worker->walker, batch, &worker->error);
		work->done_events += events_in(batch->chunks, batch->count);
		if (!worker->status && progress.report &&
		    !progress.report(progress.context, work->done_events,
				     work->workload->total_events))
			worker->status = worker->error.status = VSP_END;
		if (worker->status)
			work->stopped = true;
	}
}

static void *helper_main(void *worker)
{
	work_on(worker, (struct progress){ 0 });
	return NULL;
}

/* A worker that cannot be started leaves its share to the others. */
static enum vsp_status work_together(struct worker *workers, size_t count, struct vsp_error *error)
{
	for (size_t i = 1; i < count; i++)
		workers[i].started =
			!pthread_create(&workers[i].thread, NULL, helper_main, &workers[i]);
	work_on(workers, workers->work->workload->progress);
	for (size_t i = 1; i < count; i++)
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
	for (size_t i = 0; i < count; i++) {
		if (workers[i].status) {
			*error = workers[i].error;
			return workers[i].status;
		}
	}
	return VSP_OK;
}

/*
 * The node that has the time of one of the walker's, whose callees go below target. A hidden frame
 * with no caller that is shown gives its time to the stand-in for system code. 0 for lack of
 * memory.
 */
static uint32_t timed_node(struct tree *into, uint32_t target, const struct walker *walker,
			   size_t index)
{
	return into->nodes.items[target].parent || !walker->sums.forest.nodes.items[index].parent ?
		       target :
		       tree_child(into, target, walker->trace->system_code);
}

/*
 * Returns the node that it is added to, which is its caller's if it is hidden; 0 for lack of
 * memory.
 */
static uint32_t add_node(struct tree *into, uint32_t caller, const struct walker *walker,
			 size_t index)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	const struct node *node = &walker->sums.forest.nodes.items[index];
	uint32_t function = file_function(file, node->function);
	const struct trace_function *known = &walker->trace->functions.items[function];
	const struct probe_cost *cost = &file->costs[known->source];
	bool hidden = (walker->query->just_my_code && known->is_foreign) ||
		      (walker->query->folds_inlined && known->is_inlined &&
		       into->nodes.items[caller].parent);
	uint32_t target = hidden ? caller : tree_child(into, caller, function);
	uint32_t timed = target ? timed_node(into, target, walker, index) : 0;
	uint32_t timed_caller = timed_node(into, caller, walker, node->parent);

	if (!timed || !timed_caller)
		return 0;
	tree_add_node(into, timed, &walker->sums.forest, index);
	into->nodes.items[timed].calls -= hidden ? node->calls : 0;
	node_add_probes(&into->nodes.items[timed], node->calls, cost->inner_ps, cost->error_ps);
	node_add_probes(&into->nodes.items[timed_caller], node->calls, cost->outer_ps,
			cost->error_ps);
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
	uint32_t source = tally.node;

	tally.node = targets[source];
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
	if (!tally.node)
		return true;
	/* add_node has made any stand-in, so these do not fail. */
	tally.node = timed_node(into, tally.node, walker, source);
	if (tally.kind == ESCAPE_SAMPLE) {
		uint32_t host = timed_node(into, targets[tally.other], walker, tally.other);
		const struct node *open = &into->nodes.items[host];

		tally.other =
			open->parent && walker->trace->mode == RECORDED_TRACE ? open->function : 0;
	}
	return !into->nodes.items[tally.node].parent || tallies_add(&into->tallies, tally);
}

/* Turn a walker's ids into the trace's functions, and its calls into the cost of their probes. */
static bool add_walker(struct sums *sums, struct walker *walker)
{
	const struct sums *from = &walker->sums;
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
		}
	}
	array_each(tally, from->forest.tallies.all)
		ok = ok && add_tally(&sums->forest, walker, targets, *tally);
	ok = ok && bins_add(&sums->bins, &from->bins, keys);
	ok = ok && slow_calls_move(&sums->slowest, &walker->sums.slowest) &&
	     slow_calls_move(&sums->captured, &walker->sums.captured);
	free(targets);
	return ok;
}

static bool add_walkers(struct sums *sums, struct worker *workers, size_t count)
{
	bool ok = true;

	for (size_t i = 0; i < count; i++)
		map_release(&workers[i].walker.sums.forest.children);
	for (size_t i = 0; ok && i < count; i++) {
		ok = add_walker(sums, &workers[i].walker);
		sums_release(&workers[i].walker.sums);
	}
	tallies_tidy(&sums->forest.tallies);
	return ok;
}

static size_t charges_in(const struct workload *workload, uint32_t file)
{
	return workload->trace->recorded & RECORDS_MEASURES ?
		       workload->trace->files.items[file].charges :
		       0;
}

static enum vsp_status walk_charges(struct walker *walker, const struct workload *workload,
				    struct vsp_error *error)
{
	const struct trace *trace = workload->trace;
	size_t first = trace->files.items[walker->file].first_charge;

	for (size_t i = first; i < first + charges_in(workload, walker->file); i++) {
		const struct trace_charge *charge = &trace->charges.items[i];

		if (workload->lane_of_thread[charge->thread] != NO_INDEX &&
		    !walker_take_charge(walker, charge))
			return walker_explain_failure(walker, error);
	}
	return VSP_OK;
}

enum vsp_status workers_sum_file(struct workload *workload, uint32_t file, struct sums *sums,
				 struct faults *faults, struct vsp_error *error)
{
	struct work work = { .workload = workload, .done_events = workload->done_events };
	struct allowance allowance = allowance_for(&workload->trace->files.items[file]);
	enum vsp_status status = VSP_OK;
	struct worker *workers = NULL;
	size_t count = 0;

	if (plan_batches(&work, &workload->trace->files.items[file])) {
		count = work.batches.count < workload->workers ? work.batches.count :
								 workload->workers;
		if (!count && charges_in(workload, file))
			count = 1;
		workers = calloc(count + 1, sizeof(*workers));
	}
	if (!workers) {
		free(work.batches.items);
		return no_memory(error);
	}
	for (size_t i = 0; !status && i < count; i++) {
		workers[i].work = &work;
		status = walker_init(&workers[i].walker, workload->trace, workload->query,
				     workload->slice, file, &allowance, error);
	}
	if (!status && count)
		status = work_together(workers, count, error);
	if (!status && count)
		status = walk_charges(&workers->walker, workload, error);
	if (!status && count &&
	    ((workload->query->single_calls &&
	      !calls_join(work.batches.items, work.batches.count)) ||
	     !add_walkers(sums, workers, count)))
		status = no_memory(error);
	workload->done_events = work.done_events;

	for (size_t i = 0; i < count; i++) {
		faults_merge(faults, &workers[i].walker.faults);
		walker_release(&workers[i].walker);
	}
	array_each(batch, work.batches) {
		calls_release(&batch->closed);
		calls_release(&batch->open);
	}
	free(work.batches.items);
	free(workers);
	return status;
}
