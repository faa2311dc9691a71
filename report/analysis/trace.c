/* Opens a file: one pass over its chunk headers, then its records, with copies for any lost. */
#include "report/analysis/trace.h"

#include "report/analysis/loader.h"

#include <stdlib.h>
#include <string.h>

struct opening {
	struct loader loader;
	struct vsp_decoder *decoder;
	ARRAY(struct vsp_chunk) records, copies;
	uint64_t next_record;
	struct vsp_error error;
};

enum vsp_status no_memory(struct vsp_error *error)
{
	*error = (struct vsp_error){ .status = VSP_NO_MEMORY, .message = "out of memory" };
	return VSP_NO_MEMORY;
}

static void faults_keep(struct faults *faults, size_t kept, const struct vsp_error *fault)
{
	size_t at = kept < MAX_FAULTS_KEPT ? kept : MAX_FAULTS_KEPT;

	for (; at && faults->first[at - 1].offset > fault->offset; at--)
		if (at < MAX_FAULTS_KEPT)
			faults->first[at] = faults->first[at - 1];
	if (at < MAX_FAULTS_KEPT)
		faults->first[at] = *fault;
}

void faults_add(struct faults *faults, const struct vsp_error *fault)
{
	faults_keep(faults, faults->count++, fault);
}

void faults_merge(struct faults *into, const struct faults *from)
{
	for (size_t i = 0; i < from->count && i < MAX_FAULTS_KEPT; i++)
		faults_keep(into, into->count + i, &from->first[i]);
	into->count += from->count;
}

/* Note damage and go on; return any other error. */
static enum vsp_status tolerate(struct opening *opening, enum vsp_status status)
{
	if (!vsp_status_is_damage(status))
		return status;
	faults_add(&opening->loader.trace->faults, &opening->error);
	return VSP_OK;
}

static enum vsp_status file_chunk(struct opening *opening, const struct vsp_chunk *chunk)
{
	struct trace *trace = opening->loader.trace;
	bool ok = true;

	if (chunk->end_ns > trace->end_ns)
		trace->end_ns = chunk->end_ns;
	if (chunk->type == VSP_CHUNK_EVENTS)
		ok = array_append(trace->chunks, *chunk);
	else if (chunk->type == VSP_CHUNK_RECORDS)
		ok = array_append(opening->records, *chunk);
	else if (chunk->type == VSP_CHUNK_RECORDS_COPY)
		ok = array_append(opening->copies, *chunk);
	return ok ? VSP_OK : no_memory(&opening->error);
}

static enum vsp_status list_chunks(struct opening *opening)
{
	enum vsp_status status;

	do {
		struct vsp_chunk chunk;

		status = vsp_reader_next(opening->loader.trace->reader, &chunk, &opening->error);
		status = status ? tolerate(opening, status) : file_chunk(opening, &chunk);
	} while (!status);
	return status == VSP_END ? VSP_OK : status;
}

/* Take the chunk's records from the next one that is missing, up to end. */
static enum vsp_status load_records(struct opening *opening, const struct vsp_chunk *chunk,
				    uint64_t end)
{
	enum vsp_status status = vsp_decoder_load(opening->decoder, chunk, &opening->error);
	struct vsp_record record;

	for (uint64_t ordinal = chunk->ordinal; !status && ordinal < end; ordinal++) {
		status = vsp_decoder_record(opening->decoder, &record, &opening->error);
		if (status || ordinal < opening->next_record)
			continue;
		loader_take(&opening->loader, &record);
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
	struct trace *trace = opening->loader.trace;
	enum vsp_status status = vsp_decoder_new(&opening->decoder, trace->reader, &opening->error);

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
	array_each(chunk, trace->chunks)
		chunk->thread = loader_thread(&opening->loader, chunk->thread);
	loader_finish(&opening->loader);
	return opening->loader.failed ? no_memory(&opening->error) : VSP_OK;
}

enum vsp_status trace_open(struct trace **out, const char *path, struct vsp_error *error)
{
	const struct trace_function undefined = { "(name lost)", "", .module = NO_INDEX };
	struct trace *trace = calloc(1, sizeof(*trace));
	struct opening opening = { .loader.trace = trace };
	enum vsp_status status;

	*out = NULL;
	if (!trace || !array_append(trace->functions, undefined)) {
		free(trace);
		return no_memory(error);
	}
	trace->name = "";
	status = vsp_reader_open(&trace->reader, path, &opening.error);
	if (!status && vsp_reader_header(trace->reader)->content) {
		opening.error = (struct vsp_error){
			.status = VSP_UNSUPPORTED,
			.message = "this file is not a trace, and needs a newer vsperf",
		};
		status = VSP_UNSUPPORTED;
	}
	if (!status)
		status = load(&opening);

	vsp_decoder_free(opening.decoder);
	loader_release(&opening.loader);
	free(opening.records.items);
	free(opening.copies.items);
	if (status) {
		*error = opening.error;
		trace_close(trace);
	} else {
		*out = trace;
	}
	return status;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	vsp_reader_close(trace->reader);
	pool_release(&trace->strings);
	map_release(&trace->function_of_id);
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

const char *trace_property(const struct trace *trace, const char *key)
{
	for (size_t i = trace->properties.count; i--;)
		if (!strcmp(trace->properties.items[i].key, key))
			return trace->properties.items[i].value;
	return "";
}
