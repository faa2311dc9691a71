/* Runs are cut the same way for any number of workers, so the result never depends on that. */
#include "report/analysis/gather.h"

#include "report/analysis/walker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { RUN_CHUNKS = 4 };

struct work {
	const struct gathering *gathering;
	ARRAY(struct run) runs;
	uint64_t total_events;
	_Atomic uint64_t next_run, done_events;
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

static bool touches(const struct slice *slice, const struct vsp_chunk *chunk)
{
	const struct span *span = slice_span_after(slice, chunk->start_ns);

	return span && span->start_ns <= chunk->end_ns;
}

static bool follows(const struct vsp_chunk *before, const struct vsp_chunk *chunk)
{
	return before->thread == chunk->thread && before->ordinal + 1 == chunk->ordinal;
}

static uint64_t events_of(const struct run *run)
{
	uint64_t events = 0;

	for (size_t i = 0; i < run->count; i++)
		events += run->chunks[i].count;
	return events;
}

/* Add a key chunk and those that depend on it. */
static bool add_chunks(struct work *work, const struct vsp_chunk *chunks, size_t count)
{
	const struct gathering *gathering = work->gathering;
	struct run *last = work->runs.count ? &work->runs.items[work->runs.count - 1] : NULL;
	bool continues =
		last && last->chunks + last->count == chunks && follows(chunks - 1, chunks);
	struct run added = {
		.chunks = chunks,
		.count = count,
		.first_key =
			gathering->lane_of_thread[chunks->thread] * (gathering->slice->pieces + 1),
		.continues = continues,
	};

	work->total_events += events_of(&added);
	if (continues && last->count < RUN_CHUNKS) {
		last->count += count;
		return true;
	}
	return array_append(work->runs, added);
}

static bool plan_runs(struct work *work)
{
	const struct trace *trace = work->gathering->trace;
	const struct vsp_chunk *chunks = trace->chunks.items;

	for (size_t first = 0, end; first < trace->chunks.count; first = end) {
		size_t needed = 0;

		for (end = first; end < trace->chunks.count; end++) {
			if (end > first &&
			    (chunks[end].key || !follows(&chunks[end - 1], &chunks[end])))
				break;
			if (touches(work->gathering->slice, &chunks[end]))
				needed = end - first + 1;
		}
		if (needed && !add_chunks(work, &chunks[first], needed))
			return false;
	}
	return true;
}

static void work_on(struct worker *worker, struct progress progress)
{
	struct work *work = worker->work;

	for (uint64_t i; !work->stopped && (i = work->next_run++) < work->runs.count;) {
		worker->status = walker_walk(&worker->walker, &work->runs.items[i], &worker->error);
		work->done_events += events_of(&work->runs.items[i]);
		if (!worker->status && progress.report &&
		    !progress.report(progress.context, work->done_events, work->total_events))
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
	work_on(workers, workers->work->gathering->progress);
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

static bool merge_workers(const struct gathering *gathering, struct worker *workers, size_t count,
			  struct tree *forest)
{
	uint32_t stride = gathering->slice->pieces + 1, keys = gathering->lanes * stride;
	uint32_t *root_keys = calloc((size_t)keys + 1, sizeof(*root_keys));
	bool ok = root_keys;

	for (uint32_t key = 0; ok && key < keys; key++)
		root_keys[key] = key % stride == stride - 1 ? NO_INDEX : key;
	for (size_t i = 0; i < count; i++)
		map_release(&workers[i].walker.tree.children);
	for (size_t i = 0; ok && i < count; i++) {
		ok = tree_merge(forest, &workers[i].walker.tree,
				(struct merging){ root_keys, gathering->trace });
		tree_release(&workers[i].walker.tree);
	}
	free(root_keys);
	return ok;
}

enum vsp_status gather(const struct gathering *gathering, struct tree *forest,
		       struct faults *faults, struct vsp_error *error)
{
	struct work work = { .gathering = gathering };
	enum vsp_status status = VSP_OK;
	struct worker *workers = NULL;
	size_t count = 0;

	if (plan_runs(&work)) {
		count = work.runs.count < gathering->workers ? work.runs.count : gathering->workers;
		count += !count;
		workers = calloc(count, sizeof(*workers));
	}
	if (!workers) {
		free(work.runs.items);
		return no_memory(error);
	}
	for (size_t i = 0; !status && i < count; i++) {
		workers[i].work = &work;
		status = walker_init(&workers[i].walker, gathering->trace, gathering->slice,
				     forest->has_extremes, gathering->raw, error);
	}
	if (!status)
		status = work_together(workers, count, error);
	if (!status && forest->has_extremes && work.runs.count)
		calls_join(work.runs.items, work.runs.count, gathering->raw);
	if (!status && !merge_workers(gathering, workers, count, forest))
		status = no_memory(error);

	for (size_t i = 0; i < count; i++) {
		faults_merge(faults, &workers[i].walker.faults);
		walker_release(&workers[i].walker);
	}
	array_each(run, work.runs) {
		free(run->closed.all.items);
		free(run->open.all.items);
	}
	free(work.runs.items);
	free(workers);
	return status;
}
