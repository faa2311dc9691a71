/* Opens each file: one pass over its chunk headers, then its records, with copies for any lost. */
#include "report/analysis/trace.h"

#include "common/text.h"
#include "libvsp/summary.h"
#include "report/analysis/loader.h"
#include "report/analysis/stored.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OPEN_FILES = 32 };

/* One file's. */
struct opening {
	struct loader *loader;
	struct vsp_decoder *decoder;
	ARRAY(struct vsp_chunk) records, copies;
	uint64_t next_record;
	struct vsp_error *error;
};

/* Note damage and go on; return any other error. */
static enum vsp_status tolerate(struct opening *opening, enum vsp_status status)
{
	if (!vsp_status_is_damage(status))
		return status;
	faults_add(&opening->loader->trace->faults, opening->loader->index, opening->error);
	return VSP_OK;
}

static enum vsp_status file_chunk(struct opening *opening, const struct vsp_chunk *chunk)
{
	struct trace *trace = opening->loader->trace;
	bool ok = true;

	if (chunk->end_ns > opening->loader->file->duration_ns)
		opening->loader->file->duration_ns = chunk->end_ns;
	if (chunk->type == VSP_CHUNK_EVENTS && !opening->loader->file->is_summary)
		ok = array_append(trace->chunks, *chunk);
	else if (chunk->type == VSP_CHUNK_RECORDS)
		ok = array_append(opening->records, *chunk);
	else if (chunk->type == VSP_CHUNK_RECORDS_COPY)
		ok = array_append(opening->copies, *chunk);
	return ok ? VSP_OK : no_memory(opening->error);
}

static enum vsp_status list_chunks(struct opening *opening)
{
	enum vsp_status status;

	do {
		struct vsp_chunk chunk;

		status = vsp_reader_next(opening->loader->file->reader, &chunk, opening->error);
		status = status ? tolerate(opening, status) : file_chunk(opening, &chunk);
	} while (!status);
	return status == VSP_END ? VSP_OK : status;
}

/* Take the chunk's records from the next one that is missing, up to end. */
static enum vsp_status load_records(struct opening *opening, const struct vsp_chunk *chunk,
				    uint64_t end)
{
	enum vsp_status status = vsp_decoder_load(opening->decoder, chunk, opening->error);
	struct vsp_record record;

	for (uint64_t ordinal = chunk->ordinal; !status && ordinal < end; ordinal++) {
		status = vsp_decoder_record(opening->decoder, &record, opening->error);
		if (status || ordinal < opening->next_record)
			continue;
		loader_take(opening->loader, &record);
		opening->next_record = ordinal + 1;
	}
	return status == VSP_END ? VSP_OK : tolerate(opening, status);
}

static enum vsp_status restore_records(struct opening *opening, uint64_t end)
{
	enum vsp_status status = VSP_OK;

	array_each(copy, opening->copies) {
		if (status || opening->next_record >= end)
			break;
		if (copy->ordinal < end && copy->ordinal + copy->count > opening->next_record)
			status = load_records(opening, copy, end);
	}
	return status;
}

static enum vsp_status load(struct opening *opening)
{
	struct loader *loader = opening->loader;
	struct trace *trace = loader->trace;
	enum vsp_status status =
		vsp_decoder_new(&opening->decoder, loader->file->reader, opening->error);

	if (!status)
		status = list_chunks(opening);
	array_each(chunk, opening->records) {
		if (!status)
			status = restore_records(opening, chunk->ordinal);
		if (!status)
			status = load_records(opening, chunk, UINT64_MAX);
	}
	if (!status)
		status = restore_records(opening, UINT64_MAX);
	if (status)
		return status;
	for (size_t i = loader->file->first_chunk; i < trace->chunks.count; i++)
		trace->chunks.items[i].thread =
			loader_thread(loader, trace->chunks.items[i].thread);
	loader_end_file(loader);
	return loader->failed ? no_memory(opening->error) : VSP_OK;
}

static enum vsp_status claim_session(struct loader *loader, const char *id, struct vsp_error *error)
{
	uint32_t number = pool_add(&loader->trace->strings, id, strlen(id));
	uint32_t earlier = map_get(&loader->file_of_session, number);

	if (!id[strspn(id, "0")] || earlier == loader->index + 1)
		return VSP_OK;
	if (earlier)
		return refuse(error, "this holds the same recording as %s, which would count twice",
			      loader->trace->files.items[earlier - 1].path);
	return number && map_put(&loader->file_of_session, number, loader->index + 1) ?
		       VSP_OK :
		       no_memory(error);
}

static enum vsp_status claim_sessions(struct loader *loader, size_t first_property,
				      struct vsp_error *error)
{
	const struct trace *trace = loader->trace;
	char id[2 * sizeof(loader->file->header.session_id) + 1];
	enum vsp_status status;

	text_from_bytes(id, loader->file->header.session_id, sizeof(id) / 2);
	status = claim_session(loader, id, error);
	for (size_t i = first_property; !status && i < trace->properties.count; i++)
		if (!strcmp(trace->properties.items[i].key, STORED_SESSION))
			status = claim_session(loader, trace->properties.items[i].value, error);
	return status;
}

/* With one sum missing, all those above it would be wrong. */
static enum vsp_status check_summary(struct loader *loader, uint64_t faults_before,
				     struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	const char *damage = trace_property(trace, loader->index, STORED_DAMAGE);
	struct vsp_error inherited;

	trace->has_summaries = true;
	if (trace->faults.count > faults_before || loader->is_unsound || !loader->file->views.count)
		return refuse(
			error,
			"this .vsps is damaged or unfinished; write it again with /summaryfile");
	if (*damage) {
		refuse(&inherited, "it was made from an incomplete trace (%s)", damage);
		faults_add(&trace->faults, loader->index, &inherited);
	}
	return VSP_OK;
}

static enum vsp_status add_file(struct loader *loader, const char *path, bool stays_open,
				struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	struct trace_file *file = &trace->files.items[trace->files.count++];
	struct opening opening = { .loader = loader, .error = error };
	uint64_t faults_before = trace->faults.count;
	size_t first_property = trace->properties.count;
	enum vsp_status status;

	*file = (struct trace_file){ .path = path,
				     .name = "",
				     .first_process = (uint32_t)trace->processes.count,
				     .first_thread = (uint32_t)trace->threads.count,
				     .first_chunk = trace->chunks.count };
	loader->file = file;
	status = vsp_reader_open(&file->reader, path, error);
	if (status)
		return status;
	file->header = *vsp_reader_header(file->reader);
	file->is_summary = file->header.content == CONTENT_SUMMARY;
	if (file->header.content > CONTENT_SUMMARY)
		return refuse(
			error,
			"this file is neither a trace nor a summary, and needs a newer vsperf");
	status = load(&opening);
	if (!status)
		status = claim_sessions(loader, first_property, error);
	if (!status && file->is_summary)
		status = check_summary(loader, faults_before, error);

	vsp_decoder_free(opening.decoder);
	free(opening.records.items);
	free(opening.copies.items);
	if (!stays_open) {
		vsp_reader_close(file->reader);
		file->reader = NULL;
	}
	return status;
}

enum vsp_status trace_open(struct trace **out, const struct trace_source *source,
			   struct fault *failure)
{
	const struct trace_function undefined = { "(name lost)", "", "", .module = NO_INDEX };
	struct trace *trace = calloc(1, sizeof(*trace));
	struct loader loader = { .trace = trace, .symbol_paths = source->symbol_paths };
	size_t count = source->paths.count;
	enum vsp_status status = VSP_OK;

	*out = NULL;
	failure->file = NO_INDEX;
	if (!trace || !array_append(trace->functions, undefined) ||
	    !array_reserve(trace->files, count)) {
		trace_close(trace);
		return no_memory(&failure->error);
	}
	for (; !status && loader.index < count; loader.index++) {
		failure->file = loader.index;
		status = add_file(&loader, source->paths.items[loader.index],
				  count <= MAX_OPEN_FILES, &failure->error);
		if (!status && source->progress.report &&
		    !source->progress.report(source->progress.context, loader.index + 1, count))
			status = failure->error.status = VSP_END;
	}
	if (!status)
		loader_finish(&loader);
	if (!status && loader.failed)
		status = no_memory(&failure->error);
	loader_release(&loader);
	if (status)
		trace_close(trace);
	else
		*out = trace;
	return status;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	array_each(file, trace->files) {
		vsp_reader_close(file->reader);
		free(file->function_of_id.items);
		array_each(view, file->views)
			stored_view_free(*view);
		free(file->views.items);
	}
	pool_release(&trace->strings);
	free(trace->files.items);
	free(trace->timeline_ends.items);
	free(trace->processes.items);
	free(trace->threads.items);
	free(trace->modules.items);
	free(trace->functions.items);
	free(trace->marks.items);
	free(trace->notices.items);
	free(trace->properties.items);
	free(trace->chunks.items);
	free(trace);
}

const char *trace_property(const struct trace *trace, uint32_t file, const char *key)
{
	for (size_t i = trace->properties.count; i--;)
		if (trace->properties.items[i].file == file &&
		    !strcmp(trace->properties.items[i].key, key))
			return trace->properties.items[i].value;
	return "";
}
