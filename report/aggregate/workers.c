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

uint64_t workers_events_in_file(const struct workload *workload, uint32_t file)
{
	const struct trace *trace = workload->trace;
	const struct trace_file *known = &trace->files.items[file];
	size_t end = known->first_chunk + known->chunks;
	uint64_t events = 0;

	for (size_t first = known->first_chunk, next; first < end; first = next)
		events += events_in(&trace->chunks.items[first],
				    wanted_chunks(workload, first, end, &next));
	return events;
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

static bool add_walkers(struct sums *sums, struct worker *workers, size_t count)
{
	size_t nodes = 0;
	bool ok;

	for (size_t i = 0; i < count; i++) {
		struct tree *forest = &workers[i].walker.sums.forest;

		tree_drop_index(forest);
		nodes = forest->nodes.count > nodes ? forest->nodes.count : nodes;
	}
	ok = tree_reserve(&sums->forest, nodes);
	for (size_t i = 0; ok && i < count; i++)
		ok = walker_move_sums(&workers[i].walker, sums);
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
