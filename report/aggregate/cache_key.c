/*
 * Works out the keys of the cache. Indexes of functions, threads and subjects depend on the other
 * files and on /symbolpath, so the tables that lead to them are a part of the key.
 */
#include "report/aggregate/cache_key.h"

#include "libvsp/block.h"
#include "libvsp/reader.h"
#include "report/trace/marks.h"
#include "summing_rules.h"

#include <sys/stat.h>
#include <time.h>

/* A file system that keeps no fractions of a second may round to this many. */
enum { COARSEST_TICK_S = 2 };

static void add_words(struct cache_key *key, const uint64_t *words, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(*words); i++) {
		key->hash = (key->hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15) + 1;
		key->hash ^= key->hash >> 29;
	}
	key->crc = checksum((uint32_t)key->crc, words, bytes);
}

#define ADD(key, ...) \
	add_words(key, (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ }))

static bool is_settled(struct timespec changed, struct timespec now)
{
	if (!changed.tv_nsec)
		return now.tv_sec > changed.tv_sec + COARSEST_TICK_S;
	return now.tv_sec != changed.tv_sec ? now.tv_sec > changed.tv_sec :
					      now.tv_nsec > changed.tv_nsec;
}

bool cache_key_of_file(struct cache_key *key, const struct trace_file *file)
{
	struct timespec now;
	struct stat info;

	if (clock_gettime(CLOCK_REALTIME_COARSE, &now) ||
	    (file->reader ? fstat(file->reader->fd, &info) : stat(file->path, &info)) ||
	    !info.st_nlink || !is_settled(info.st_ctim, now))
		return false;
	*key = (struct cache_key){ 0 };
	ADD(key, SUMMING_RULES_CHECKSUM, sizeof(size_t), info.st_dev, info.st_ino,
	    (uint64_t)info.st_size, (uint64_t)info.st_mtim.tv_sec, (uint64_t)info.st_mtim.tv_nsec,
	    (uint64_t)info.st_ctim.tv_sec, (uint64_t)info.st_ctim.tv_nsec, file->header.origin_ns,
	    checksum(0, file->header.session_id, sizeof(file->header.session_id)), file->bytes);
	return true;
}

static void add_functions(struct cache_key *key, const struct trace *trace,
			  const struct query *query, const struct trace_file *file)
{
	ADD(key, trace->functions.count, trace->system_code, file->function_of_id.count);
	array_each(index, file->function_of_id) {
		const struct trace_function *function = &trace->functions.items[*index];

		ADD(key, *index, function->module, function->source, function->is_inlined,
		    function->is_inlined && query->folds_inlined,
		    function->is_foreign && query->just_my_code,
		    query->watched && query->watched[*index],
		    query->captured_calls && (!query->captured || query->captured[*index]));
	}
}

static void add_definitions(struct cache_key *key, const struct trace *trace,
			    const struct trace_file *file)
{
	ADD(key, trace->mode, trace->recorded, file->offset_ns, file->first_thread, file->threads,
	    file->chunks, file->charges);
	for (int i = 0; i < SOURCES; i++)
		ADD(key, file->costs[i].inner_ps, file->costs[i].outer_ps, file->costs[i].error_ps);
	for (size_t i = 0; i < file->subject_of_id.capacity; i++)
		ADD(key, file->subject_of_id.entries[i].key, file->subject_of_id.entries[i].value);
	for (size_t i = file->first_chunk; i < file->first_chunk + file->chunks; i++) {
		const struct vsp_chunk *chunk = &trace->chunks.items[i];

		ADD(key, chunk->offset, chunk->size, chunk->thread, chunk->count, chunk->end_ns,
		    chunk->calls, chunk->cpu_ns);
	}
}

static void add_slice(struct cache_key *key, const struct workload *workload,
		      const struct trace_file *file)
{
	uint32_t last = NO_INDEX;

	for (uint32_t i = file->first_thread; i < file->first_thread + file->threads; i++) {
		uint32_t scope = scope_of_thread(workload->trace, workload->slice->scope, i);
		struct spans spans = slice_spans(workload->slice, scope);

		/* Most threads have the spans of the one before. */
		if (scope == last)
			continue;
		ADD(key, i, (uint64_t)(spans.end - spans.first));
		for (const struct span *span = spans.first; span < spans.end; span++)
			ADD(key, span->start_ns, span->end_ns, span->piece);
		last = scope;
	}
}

void cache_key_add_workload(struct cache_key *key, const struct workload *workload, uint32_t file)
{
	const struct trace_file *known = &workload->trace->files.items[file];
	const struct query *query = workload->query;

	ADD(key, query->raw, query->just_my_code, query->cut.by_mark, cut_has_window(&query->cut),
	    query->lists_each_function, query->slowest_calls, query->captured_calls);
	add_functions(key, workload->trace, query, known);
	add_definitions(key, workload->trace, known);
	add_slice(key, workload, known);
}

void cache_key_add_threads(struct cache_key *key, const struct workload *workload, uint32_t file)
{
	const struct trace_file *known = &workload->trace->files.items[file];

	for (uint32_t i = known->first_thread; i < known->first_thread + known->threads; i++)
		if (workload->lane_of_thread[i] == NO_INDEX)
			ADD(key, i);
}
