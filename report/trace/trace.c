/* Opens each file: one pass over its chunk headers, then its records, with copies for any lost. */
#include "report/trace/trace.h"

#include "common/text.h"
#include "libvsp/properties.h"
#include "libvsp/vsps.h"
#include "report/trace/aliases.h"
#include "report/trace/identities.h"
#include "report/trace/lines.h"
#include "report/trace/records.h"
#include "report/trace/subjects.h"
#include "report/trace/timelines.h"
#include "report/trace/vsps_sums.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_OPEN_FILES = 32 };

const char *const recording_words[] = { "trace", "count", "sample", NULL };

static enum vsp_status take_chunk(void *context, const struct vsp_chunk *chunk)
{
	struct loader *loader = context;

	loader->file->bytes = chunk->offset + chunk->size;
	if (chunk->end_ns > loader->file->duration_ns)
		loader->file->duration_ns = chunk->end_ns;
	if (chunk->type == VSP_CHUNK_EVENTS && !loader->file->is_vsps)
		loader->failed |= !array_append(loader->trace->chunks, *chunk);
	return loader->failed || !loader_has_room(loader) ? VSP_NO_MEMORY : VSP_OK;
}

static enum vsp_status take_record(void *context, const struct vsp_record *record)
{
	struct loader *loader = context;

	records_take(loader, record);
	return loader->failed || !loader_has_room(loader) ? VSP_NO_MEMORY : VSP_OK;
}

static void take_fault(void *context, const struct vsp_error *fault)
{
	struct loader *loader = context;

	faults_add(&loader->trace->faults, loader->index, fault);
}

static enum vsp_status load(struct loader *loader, struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	enum vsp_status status =
		vsp_scan(loader->file->reader, take_chunk, take_record, take_fault, loader, error);

	if (loader->is_too_large) {
		*error = (struct vsp_error){ .status = VSP_OVER_LIMIT };
		memory_explain(&loader->room, error->message, sizeof(error->message));
		return error->status;
	}
	for (size_t i = loader->file->first_chunk; !status && i < trace->chunks.count; i++)
		trace->chunks.items[i].thread =
			records_thread(loader, trace->chunks.items[i].thread);
	if (!status && !loader->failed)
		records_end_file(loader);
	return loader->failed ? no_memory(error) : status;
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

static enum vsp_status claim_sessions(struct loader *loader, struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	char id[2 * sizeof(loader->file->header.session_id) + 1];
	enum vsp_status status;

	text_from_bytes(id, loader->file->header.session_id, sizeof(id) / 2);
	status = claim_session(loader, id, error);
	trace->recordings++;
	for (size_t i = loader->file->first_property; !status && i < trace->properties.count; i++) {
		if (strcmp(trace->properties.items[i].key, PROPERTY_SESSION) != 0)
			continue;
		status = claim_session(loader, trace->properties.items[i].value, error);
		trace->recordings++;
	}
	return status;
}

/* With one sum missing, all those above it would be wrong. */
static enum vsp_status check_vsps(struct loader *loader, uint64_t faults_before,
				  struct vsp_error *error)
{
	struct trace *trace = loader->trace;

	trace->has_vsps = true;
	if (trace->faults.count > faults_before || loader->is_unsound || !loader->file->sums.count)
		return refuse(
			error,
			"this .vsps is damaged or unfinished; write it again with /summaryfile");
	return VSP_OK;
}

/* Figures that mean different things are not summed. */
static enum vsp_status take_mode(struct loader *loader, struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	const char *word = trace_property(trace, loader->index, PROPERTY_MODE);
	enum recording_mode mode = RECORDED_TRACE;

	while (*word && strcmp(word, recording_words[mode]) != 0)
		if (!recording_words[++mode])
			return refuse(error,
				      "it was recorded with /mode:%.40s, which needs a newer "
				      "vsperfreport",
				      word);
	if (loader->index && mode != trace->mode)
		return refuse(
			error,
			"it was recorded with /mode:%s and the files before it with /mode:%s, "
			"so they cannot be summed; report on each alone, or use /diff",
			recording_words[mode], recording_words[trace->mode]);
	trace->mode = mode;
	trace->has_samples |=
		mode != RECORDED_TRACE || *trace_property(trace, loader->index, PROPERTY_SAMPLER);
	return VSP_OK;
}

static void inherit_damage(struct loader *loader)
{
	const char *damage = trace_property(loader->trace, loader->index, PROPERTY_DAMAGE);
	struct vsp_error inherited;

	if (*damage) {
		refuse(&inherited, "it was made from an incomplete trace (%s)", damage);
		faults_add(&loader->trace->faults, loader->index, &inherited);
	}
}

static bool can_be_opened_again(const char *path)
{
	struct stat info;

	return strcmp(path, "-") != 0 && !stat(path, &info) && S_ISREG(info.st_mode);
}

static enum vsp_status add_file(struct loader *loader, const struct trace_source *source,
				struct vsp_error *error)
{
	struct trace *trace = loader->trace;
	struct trace_file *file = &trace->files.items[trace->files.count++];
	const char *path = source->paths.items[loader->index];
	uint64_t faults_before = trace->faults.count;
	enum vsp_status status;

	*file = (struct trace_file){ .path = path,
				     .name = "",
				     .first_process = (uint32_t)trace->processes.count,
				     .first_thread = (uint32_t)trace->threads.count,
				     .first_chunk = trace->chunks.count,
				     .first_charge = trace->charges.count,
				     .first_property = trace->properties.count };
	loader->file = file;
	status = strcmp(path, "-") ? vsp_reader_open(&file->reader, path, error) :
				     vsp_reader_open_fd(&file->reader, source->input_fd, error);
	if (status)
		return status;
	file->header = *vsp_reader_header(file->reader);
	file->is_vsps = file->header.content == CONTENT_VSPS;
	status = load(loader, error);
	if (!status)
		status = claim_sessions(loader, error);
	if (!status)
		status = take_mode(loader, error);
	if (!status && file->is_vsps)
		status = check_vsps(loader, faults_before, error);
	if (!status)
		inherit_damage(loader);
	if (source->paths.count > MAX_OPEN_FILES && can_be_opened_again(path)) {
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
	struct loader loader = { .trace = trace, .symbol_search.places = source->symbol_paths };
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
		status = add_file(&loader, source, &failure->error);
		if (!status && source->progress.report &&
		    !source->progress.report(source->progress.context, loader.index + 1, count))
			status = failure->error.status = VSP_END;
	}
	if (!status)
		timelines_arrange(&loader);
	if (!status && !loader.failed)
		identities_finish(&loader);
	if (!status && !loader.failed)
		aliases_finish(trace);
	if (!status && !loader.failed)
		subjects_finish(&loader);
	lines_finish(trace);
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
		map_release(&file->subject_of_id);
		array_each(sums, file->sums)
			vsps_sums_free(*sums);
		free(file->sums.items);
	}
	pool_release(&trace->strings);
	free(trace->files.items);
	free(trace->timeline_ends.items);
	free(trace->processes.items);
	free(trace->threads.items);
	free(trace->modules.items);
	free(trace->functions.items);
	free(trace->aliases.items);
	free(trace->lines.items);
	free(trace->marks.items);
	free(trace->subjects.items);
	free(trace->counters.items);
	free(trace->charges.items);
	free(trace->charge_frames.items);
	free(trace->notices.items);
	free(trace->properties.items);
	free(trace->chunks.items);
	free(trace);
}

bool trace_has_sampler(const struct trace *trace, const char *sampler)
{
	array_each(property, trace->properties)
		if (!strcmp(property->key, PROPERTY_SAMPLER) && !strcmp(property->value, sampler))
			return true;
	return false;
}

const char *trace_property(const struct trace *trace, uint32_t file, const char *key)
{
	const struct trace_file *known = &trace->files.items[file];

	for (size_t i = known->first_property + known->properties; i-- > known->first_property;)
		if (!strcmp(trace->properties.items[i].key, key))
			return trace->properties.items[i].value;
	return "";
}
