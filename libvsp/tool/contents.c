/* Lists what a file holds, in one pass over its chunk headers and one over its records. */
#include "libvsp/tool/contents.h"

#include "common/program.h"
#include "common/text.h"
#include "libvsp/tool/escape_numbers.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 64 };
/* The memory that each takes, with room for arrays that double. */
enum { MEMBER_BYTES = 200, OTHER_BYTES = 100 };

static void raise_to(uint64_t *most, uint64_t value)
{
	if (value > *most)
		*most = value;
}

static const char *keep(struct contents *contents, struct vsp_text text)
{
	uint32_t number = pool_add(&contents->strings, text.data, text.size);

	must_succeed(number);
	return pool_get(&contents->strings, number);
}

static struct known_process *process_with(struct contents *contents, uint64_t id)
{
	uint32_t number = map_number(&contents->process_of_id, id);

	must_succeed(number);
	if (number > contents->processes.count)
		array_push(contents->processes, (struct known_process){ "", "" });
	return &contents->processes.items[number - 1];
}

static struct known_thread *thread_with(struct contents *contents, uint64_t id)
{
	uint32_t number = map_number(&contents->thread_of_id, id);

	must_succeed(number);
	if (number > contents->threads.count)
		array_push(contents->threads,
			   (struct known_thread){ "", "", id, .process = UINT32_MAX });
	return &contents->threads.items[number - 1];
}

static void take_thread(struct contents *contents, const struct vsp_thread *record)
{
	const struct known_process *process = process_with(contents, record->process);
	struct known_thread *thread = thread_with(contents, record->id);

	thread->process = (uint32_t)(process - contents->processes.items);
	thread->tid = record->tid;
	thread->kernel_name = keep(contents, record->kernel_name);
}

static void take_name(struct contents *contents, const struct vsp_name *name)
{
	const char **text = name->thread  ? &thread_with(contents, name->thread)->name :
			    name->process ? &process_with(contents, name->process)->name :
					    NULL;

	if (text && !**text)
		*text = keep(contents, name->text);
}

static void take_mark(struct contents *contents, const struct vsp_mark *mark)
{
	const struct known_thread *thread =
		mark->thread ? thread_with(contents, mark->thread) : NULL;
	struct known_mark known = { keep(contents, mark->text), mark->time_ns, mark->marker,
				    thread ? (uint32_t)(thread - contents->threads.items) + 1 : 0 };

	array_push(contents->marks, known);
	raise_to(&contents->end_ns, mark->time_ns);
}

enum vsp_status contents_check_room(struct contents *contents, uint64_t more_bytes,
				    struct vsp_error *error)
{
	uint64_t members = contents->processes.count + contents->threads.count;
	uint64_t others =
		contents->marks.count + contents->properties.count + contents->chunks.count;

	if (memory_has_room(&contents->room,
			    members * (MEMBER_BYTES + 2 * more_bytes) + others * OTHER_BYTES +
				    contents->records * more_bytes + contents->strings.bytes))
		return VSP_OK;
	if (error) {
		*error = (struct vsp_error){ .status = VSP_OVER_LIMIT };
		memory_explain(&contents->room, error->message, sizeof(error->message));
	}
	return VSP_OVER_LIMIT;
}

static enum vsp_status take_record(void *context, const struct vsp_record *record)
{
	struct contents *contents = context;

	contents->records++;
	if (record->type == VSP_RECORD_PROCESS) {
		struct known_process *process = process_with(contents, record->as.process.id);

		process->path = keep(contents, record->as.process.path);
		process->pid = record->as.process.pid;
	} else if (record->type == VSP_RECORD_THREAD) {
		take_thread(contents, &record->as.thread);
	} else if (record->type == VSP_RECORD_MODULE) {
		raise_to(&contents->modules, record->as.module.id);
	} else if (record->type == VSP_RECORD_FUNCTION) {
		raise_to(&contents->functions, record->as.function.id);
	} else if (record->type == VSP_RECORD_SUBJECT) {
		raise_to(&contents->subjects, record->as.subject.id);
	} else if (record->type == VSP_RECORD_CHARGE) {
		contents->charges++;
	} else if (record->type == VSP_RECORD_MARK) {
		take_mark(contents, &record->as.mark);
	} else if (record->type == VSP_RECORD_NAME) {
		take_name(contents, &record->as.name);
	} else if (record->type == VSP_RECORD_PROPERTY) {
		array_push(contents->properties,
			   (struct known_property){ keep(contents, record->as.property.key),
						    keep(contents, record->as.property.value) });
	}
	return contents_check_room(contents, 0, NULL);
}

static enum vsp_status take_chunk(void *context, const struct vsp_chunk *chunk)
{
	struct contents *contents = context;

	array_push(contents->chunks, *chunk);
	raise_to(&contents->end_ns, chunk->end_ns);
	contents->bytes = chunk->offset + chunk->size;
	return contents_check_room(contents, 0, NULL);
}

static void take_gap(void *context, const struct vsp_error *fault)
{
	struct contents *contents = context;

	if (fault->offset < HEADER_BYTES || !strcmp(fault->rule, "end"))
		return;
	contents->first_gap = contents->first_gap ? contents->first_gap : fault->offset;
	contents->last_gap = fault->offset;
}

static void take_fault(void *context, const struct vsp_error *fault)
{
	struct contents *contents = context;

	if (!contents->faults++)
		contents->first_fault = *fault;
	contents->lacks_records |= !strcmp(fault->rule, "ordinal");
}

/*
 * A gap has cost no events if it lies after them all, or if a whole index lists none that are gone.
 */
static void weigh_gaps(struct contents *contents)
{
	uint64_t tail = UINT64_MAX, listed = 0, found = 0;

	array_each(chunk, contents->chunks) {
		if (chunk->type >= VSP_CHUNK_RECORDS_COPY && chunk->type <= VSP_CHUNK_END &&
		    chunk->offset < tail)
			tail = chunk->offset;
		if (chunk->type == VSP_CHUNK_END && chunk->ordinal < tail)
			tail = chunk->ordinal;
		if (chunk->type == VSP_CHUNK_INDEX)
			listed = chunk->ordinal + chunk->count;
		found += chunk->type == VSP_CHUNK_EVENTS;
		contents->is_finished |= chunk->type == VSP_CHUNK_END;
	}
	contents->is_cut_off = tail == UINT64_MAX;
	contents->lacks_chunks =
		contents->first_gap && contents->first_gap < tail &&
		!(contents->is_finished && contents->last_gap < tail && listed == found);
}

static void count_by_thread(struct contents *contents)
{
	array_each(chunk, contents->chunks) {
		struct known_thread *thread;

		if (chunk->type != VSP_CHUNK_EVENTS)
			continue;
		thread = thread_with(contents, chunk->thread);
		thread->chunks++;
		thread->bytes += chunk->size;
		thread->calls += chunk->calls;
	}
	array_each(thread, contents->threads) {
		if (thread->process == UINT32_MAX) {
			const struct known_process *process = process_with(contents, 0);

			thread->process = (uint32_t)(process - contents->processes.items);
		}
	}
}

enum vsp_status contents_init(struct contents *contents, const struct vsp_reader *reader,
			      struct vsp_error *error)
{
	enum vsp_status status;

	*contents = (struct contents){ reader, .bytes = HEADER_BYTES };
	status = vsp_scan(reader, take_chunk, NULL, take_gap, contents, error);
	if (!status)
		status = vsp_scan(reader, NULL, take_record, take_fault, contents, error);
	if (contents_check_room(contents, 0, error))
		return VSP_OVER_LIMIT;
	weigh_gaps(contents);
	count_by_thread(contents);
	return status;
}

static void count_in_chunk(struct contents *contents, struct vsp_decoder *decoder,
			   struct known_thread *thread)
{
	struct escape_numbers numbers = { 0 };
	const struct vsp_event *event;
	size_t count;

	while (!vsp_decoder_events(decoder, &event, &count, NULL)) {
		for (; count--; event++) {
			enum escape_type type = escape_numbers_read(&numbers, event);
			uint64_t calls = type == CALLS_ESCAPE ? escape_numbers_calls(&numbers) : 0;

			contents->samples += type == SAMPLE_ESCAPE;
			contents->counted_calls += calls;
			thread->calls += calls;
		}
	}
	escape_numbers_release(&numbers);
}

bool contents_count_escapes(struct contents *contents)
{
	struct vsp_decoder *decoder;
	bool has_samples = false;

	array_each(property, contents->properties)
		has_samples |= !strcmp(property->key, "mode") || !strcmp(property->key, "sampler");
	if (!has_samples)
		return false;
	must_succeed(!vsp_decoder_new(&decoder, contents->reader, NULL));
	array_each(chunk, contents->chunks)
		if (chunk->type == VSP_CHUNK_EVENTS && !vsp_decoder_load(decoder, chunk, NULL))
			count_in_chunk(contents, decoder, thread_with(contents, chunk->thread));
	vsp_decoder_free(decoder);
	return true;
}

bool contents_has_calls(const struct contents *contents)
{
	array_each(property, contents->properties)
		if (!strcmp(property->key, "mode") && !strcmp(property->value, "sample"))
			return false;
	return true;
}

void contents_release(struct contents *contents)
{
	free(contents->chunks.items);
	free(contents->processes.items);
	free(contents->threads.items);
	free(contents->marks.items);
	free(contents->properties.items);
	map_release(&contents->process_of_id);
	map_release(&contents->thread_of_id);
	pool_release(&contents->strings);
}

const struct known_thread *contents_thread(const struct contents *contents, uint64_t id)
{
	uint32_t number = map_get(&contents->thread_of_id, id);

	return number ? &contents->threads.items[number - 1] : NULL;
}

static const char *label(const char *name, const char *fallback)
{
	return *name ? name : *fallback ? fallback : "unknown";
}

const char *process_label(const struct known_process *process)
{
	return label(process->name, path_base_name(process->path));
}

const char *thread_label(const struct known_thread *thread)
{
	return label(thread->name, thread->kernel_name);
}
