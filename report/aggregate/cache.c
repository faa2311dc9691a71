/*
 * Widens a query to all that one reading of its slice can give: each thread and phase apart, single
 * calls, and every function's slowest. Those sums are stored, and narrowed to what was asked.
 */
#include "report/aggregate/cache.h"

#include "common/cache_directory.h"
#include "report/aggregate/cache_entry.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	/* How many of each function's slowest calls are kept, and about how many in all. */
	LEAST_SLOWEST = 10,
	MOST_SLOWEST = 100,
	ALL_SLOWEST = 500000,
	/* In a larger tree, paths have extremes of their own only once a query has needed them. */
	FEW_PATHS = 1 << 16,
};

struct widened {
	struct workload *asked, workload;
	struct query query;
	struct slice slice; /* if it has phases that the asked one lacks */
	struct sums sums;
	uint32_t file;
	int directory;
	struct cache_key file_key;
};

static size_t slowest_kept(const struct trace *trace)
{
	size_t share = ALL_SLOWEST / trace->functions.count;

	return share < LEAST_SLOWEST ? LEAST_SLOWEST : share > MOST_SLOWEST ? MOST_SLOWEST : share;
}

static bool needs_path_extremes(const struct query *query)
{
	return query->single_calls && !query->skips_path_extremes;
}

static bool widen(struct widened *wide)
{
	const struct trace *trace = wide->asked->trace;
	struct query *query = &wide->query;

	*query = *wide->asked->query;
	wide->workload = *wide->asked;
	wide->workload.query = query;
	query->skips_path_extremes = !needs_path_extremes(query);
	query->few_paths = FEW_PATHS;
	query->single_calls = true;
	if (!query->watched || query->slowest_calls <= slowest_kept(trace)) {
		query->watched = NULL;
		query->lists_each_function = true;
		query->slowest_calls = slowest_kept(trace);
	}
	if (query->phases || query->cut.by_mark)
		return true;
	query->phases = query->caching.phases;
	wide->workload.slice = &wide->slice;
	return slice_init(&wide->slice, trace, &query->cut, query->phases);
}

/* The slowest calls of some threads need not be among those of all. */
static bool load(struct widened *wide, struct cache_key key, struct cache_key of_all_threads)
{
	const struct query *asked = wide->asked->query;
	bool needs_paths = needs_path_extremes(asked);

	return cache_entry_load(wide->directory, key, needs_paths, &wide->sums) ||
	       (!cache_keys_agree(key, of_all_threads) && !asked->watched &&
		!asked->captured_calls &&
		cache_entry_load(wide->directory, of_all_threads, needs_paths, &wide->sums));
}

/* Damage may be a passing failure to read, so sums that met any are not kept. */
static enum vsp_status find_sums(struct widened *wide, struct faults *faults,
				 struct vsp_error *error)
{
	struct cache_key of_all_threads = wide->file_key, key, now;
	enum vsp_status status;

	cache_key_add_workload(&of_all_threads, &wide->workload, wide->file);
	key = of_all_threads;
	cache_key_add_threads(&key, &wide->workload, wide->file);
	if (load(wide, key, of_all_threads))
		return VSP_OK;
	if (!sums_init(&wide->sums, true))
		return no_memory(error);
	status = workers_sum_file(&wide->workload, wide->file, &wide->sums, faults, error);
	if (status || faults->count ||
	    !cache_key_of_file(&now, &wide->workload.trace->files.items[wide->file]) ||
	    !cache_keys_agree(now, wide->file_key))
		return status;
	tree_drop_index(&wide->sums.forest);
	bins_tidy(&wide->sums.bins);
	cache_entry_store(wide->directory, key, &wide->sums);
	return VSP_OK;
}

static void keep_watched(struct slow_calls *calls, const bool *watched)
{
	size_t kept = 0;

	array_each(call, calls->all) {
		if (watched && watched[call->function])
			calls->all.items[kept++] = *call;
		else
			capture_release(&call->capture);
	}
	calls->all.count = kept;
}

static bool narrow(struct widened *wide, struct sums *sums)
{
	const struct workload *asked = wide->asked;
	size_t count = asked->trace->threads.count;
	uint32_t *threads = calloc(count + 1, sizeof(*threads));
	bool ok = threads;

	for (uint32_t i = 0; ok && i < count; i++)
		threads[i] = asked->lane_of_thread[i] == NO_INDEX ? NO_INDEX : i;
	wide->sums.forest.has_extremes = asked->query->single_calls;
	if (!asked->query->single_calls)
		array_release(wide->sums.bins.all);
	keep_watched(&wide->sums.slowest, asked->query->watched);
	ok = ok && slow_calls_move(&sums->slowest, &wide->sums.slowest) &&
	     slow_calls_move(&sums->captured, &wide->sums.captured) &&
	     sums_move_trees(sums, &wide->sums, threads, wide->workload.slice == asked->slice);
	tallies_tidy(&sums->forest.tallies);
	free(threads);
	return ok;
}

/* A widened query costs more, so where it fails the asked one may still be answered. */
enum vsp_status cache_sum_file(struct workload *workload, uint32_t file, struct sums *sums,
			       struct faults *faults, struct vsp_error *error)
{
	uint64_t least_events = workload->query->caching.least_events;
	uint64_t events = least_events ? workers_events_in_file(workload, file) : 0;
	struct widened wide = { workload, .file = file };
	struct faults met = { 0 };
	enum vsp_status status;
	bool is_found;

	if (!events || events < least_events || workload->trace->has_vsps ||
	    !cache_key_of_file(&wide.file_key, &workload->trace->files.items[file]) ||
	    (wide.directory = cache_directory_open()) < 0)
		return workers_sum_file(workload, file, sums, faults, error);
	status = widen(&wide) ? find_sums(&wide, &met, error) : VSP_NO_MEMORY;
	is_found = !status;
	if (is_found) {
		workload->done_events += events;
		faults_merge(faults, &met);
		status = narrow(&wide, sums) ? VSP_OK : no_memory(error);
	}
	close(wide.directory);
	slice_release(&wide.slice);
	sums_release(&wide.sums);
	return is_found || status == VSP_END ?
		       status :
		       workers_sum_file(workload, file, sums, faults, error);
}
