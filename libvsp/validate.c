/*
 * The rules that span chunks. One fault should not be reported as a thousand, nor hide the next:
 * what a loss could explain is excused, and a thread is followed again from its next key chunk.
 */
#include "libvsp/block.h"
#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/reader.h"
#include "libvsp/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Stands for a list that is too long to keep, in order to compare it with its copy. */
struct digest {
	uint64_t count;
	uint32_t crc;
	uint64_t gaps; /* the validator's, at its latest chunk */
};

struct track {
	struct buffer stack; /* of uint32_t */
	uint64_t ordinal;
	uint64_t gaps; /* the validator's, at its latest chunk */
	bool adrift;   /* its stack is not known */
};

struct validator {
	void (*report)(void *context, const struct vsp_error *fault);
	void *context;
	struct vsp_error fault;
	struct vsp_decoder *decoder;
	struct rules rules; /* a thread's owner_data is its track */
	struct digest records, copies, entries, index;
	struct buffer entry;
	uint64_t index_offset, open_frames;
	uint64_t gaps;	    /* stretches that were passed over, in which any chunk may have been */
	bool lost;	    /* some chunk could not be read, so the digests mean nothing */
	bool lost_records;  /* so ids may have been defined unseen */
	bool met_undefined; /* in the latest event chunk */
	bool has_copies;
};

#define broken(validator, offset, ...) \
	tolerate(validator, fail_rule(&(validator)->fault, offset, __VA_ARGS__))

/* Report damage and go on; return any other error. */
static enum vsp_status tolerate(struct validator *validator, enum vsp_status status)
{
	bool doubts_ids = validator->lost_records || validator->gaps > validator->records.gaps;

	if (!vsp_status_is_damage(status))
		return status;
	if (!doubts_ids || strncmp(validator->fault.rule, "id-", 3) != 0)
		validator->report(validator->context, &validator->fault);
	return VSP_OK;
}

/* Returns whether the chunk goes on where the last ended. */
static bool digest_list(struct validator *validator, struct digest *digest,
			const struct vsp_chunk *chunk)
{
	struct vsp_text list = decoder_list(validator->decoder);
	uint64_t expected = digest->count;

	if (chunk->ordinal < expected ||
	    (chunk->ordinal > expected && digest->gaps == validator->gaps))
		broken(validator, chunk->offset, "ordinal",
		       "a list goes on at %" PRIu64 " where %" PRIu64 " is next", chunk->ordinal,
		       expected);
	*digest = (struct digest){ chunk->ordinal + chunk->count,
				   checksum(digest->crc, list.data, list.size), validator->gaps };
	validator->lost |= chunk->ordinal != expected;
	return chunk->ordinal == expected;
}

/* NULL for lack of memory. */
static struct track *track_of(struct thread_state *thread)
{
	if (!thread->owner_data)
		thread->owner_data = calloc(1, sizeof(struct track));
	return thread->owner_data;
}

static void forget_stack(struct validator *validator, struct thread_state *thread)
{
	struct track *track = thread->owner_data;

	validator->open_frames -= thread->depth;
	thread->depth = 0;
	if (track) {
		buffer_release(&track->stack);
		track->adrift = true;
	}
}

static void excuse_open_frames(struct validator *validator, struct thread_state *thread)
{
	const struct track *track = thread->owner_data;

	if (track && track->gaps < validator->gaps)
		forget_stack(validator, thread);
}

static enum vsp_status check_record(struct validator *validator, const struct vsp_record *record,
				    uint64_t offset)
{
	uint64_t ended = record->type == VSP_RECORD_THREAD_END ? record->as.thread_end.thread : 0;
	bool ends = ended && ended <= validator->rules.defined[SPACE_THREAD];
	enum vsp_status status;

	if (ends)
		excuse_open_frames(validator, rules_thread(&validator->rules, ended));
	status = rules_apply(&validator->rules, record, offset, &validator->fault);
	if (ends)
		forget_stack(validator, rules_thread(&validator->rules, ended));
	if (status != VSP_CORRUPT)
		return status;
	tolerate(validator, status);
	validator->lost_records |= record_layout(record->type)->fields->kind == FIELD_DEFINES;
	return VSP_OK;
}

static enum vsp_status check_records(struct validator *validator, const struct vsp_chunk *chunk)
{
	bool original = chunk->type == VSP_CHUNK_RECORDS;
	enum vsp_status status = VSP_OK;
	struct vsp_record record;

	if (!digest_list(validator, original ? &validator->records : &validator->copies, chunk))
		validator->lost_records |= original;
	while (!status &&
	       !(status = vsp_decoder_record(validator->decoder, &record, &validator->fault)))
		if (original)
			status = check_record(validator, &record, chunk->offset);
	return status == VSP_END ? VSP_OK : status;
}

/* Whether the chunk takes up where its thread stands. */
static bool check_opening(struct validator *validator, const struct vsp_chunk *chunk,
			  const struct thread_state *thread)
{
	const struct track *track = thread->owner_data;

	if (track->adrift || (chunk->ordinal > track->ordinal && track->gaps < validator->gaps))
		return false;
	validator->lost |= chunk->ordinal != track->ordinal;
	if (chunk->ordinal != track->ordinal)
		broken(validator, chunk->offset, "ordinal", "a chunk of thread %u is out of turn",
		       chunk->thread);
	else if (chunk->start_ns != thread->time_ns)
		broken(validator, chunk->offset, "time-order",
		       "a chunk of thread %u does not start where the last ended", chunk->thread);
	else if (chunk->depth != thread->depth ||
		 (chunk->key && track->stack.size &&
		  memcmp(vsp_decoder_stack(validator->decoder), track->stack.data,
			 track->stack.size) != 0))
		broken(validator, chunk->offset, "key",
		       "a chunk of thread %u does not start with the stack that was open",
		       chunk->thread);
	else
		return true;
	return false;
}

static enum vsp_status open_track(struct validator *validator, const struct vsp_chunk *chunk,
				  struct thread_state *thread)
{
	struct track *track = track_of(thread);

	if (!track)
		return fail_memory(&validator->fault);
	if (!check_opening(validator, chunk, thread)) {
		forget_stack(validator, thread);
		track->adrift = !chunk->key;
		if (chunk->key)
			buffer_append(&track->stack, vsp_decoder_stack(validator->decoder),
				      chunk->depth * sizeof(uint32_t));
	}
	track->ordinal = chunk->ordinal + 1;
	track->gaps = validator->gaps;
	thread->time_ns = chunk->end_ns;
	return track->stack.failed ? fail_memory(&validator->fault) : VSP_OK;
}

static void check_defined(struct validator *validator, const struct vsp_chunk *chunk,
			  enum id_space space, uint64_t id)
{
	if (id <= validator->rules.defined[space] || validator->met_undefined)
		return;
	broken(validator, chunk->offset, "id-defined", "%s %" PRIu64 " is not defined",
	       space == SPACE_SUBJECT ? "subject" : "function", id);
	validator->met_undefined = true;
}

/*
 * stack is NULL if it is not known. Of the functions that are not defined, the first is reported.
 */
static enum vsp_status follow(struct validator *validator, const struct vsp_chunk *chunk,
			      struct buffer *stack)
{
	const struct vsp_event *event;
	struct escape escape;
	enum vsp_status status;
	size_t count;

	validator->met_undefined = false;
	while (!(status = vsp_decoder_events(validator->decoder, &event, &count,
					     &validator->fault))) {
		for (; count--; event++) {
			if (stack &&
			    (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE))
				stack->size -= sizeof(uint32_t);
			if (event->kind == VSP_EVENT_ESCAPE && escape_parse(&escape, event)) {
				check_defined(validator, chunk, SPACE_FUNCTION, escape.highest_id);
				check_defined(validator, chunk, SPACE_SUBJECT,
					      escape.highest_subject);
			}
			if (event->kind != VSP_EVENT_ENTER && event->kind != VSP_EVENT_RESUME)
				continue;
			check_defined(validator, chunk, SPACE_FUNCTION, event->as.value);
			if (stack)
				buffer_append(stack, &(uint32_t){ (uint32_t)event->as.value },
					      sizeof(uint32_t));
			if (stack && stack->failed)
				return fail_memory(&validator->fault);
		}
	}
	return status == VSP_END ? VSP_OK : status;
}

static enum vsp_status check_thread(struct validator *validator, const struct vsp_chunk *chunk,
				    struct thread_state *thread)
{
	enum vsp_status status = open_track(validator, chunk, thread);
	struct track *track = thread->owner_data;

	if (status)
		return status;
	status = follow(validator, chunk, track->adrift ? NULL : &track->stack);
	validator->open_frames -= thread->depth;
	thread->depth = (uint32_t)(track->stack.size / sizeof(uint32_t));
	validator->open_frames += thread->depth;
	buffer_shrink(&track->stack);
	if (validator->met_undefined && thread->depth)
		forget_stack(validator, thread);
	return status ? status :
			rules_check_open_frames(validator->open_frames, chunk->offset,
						&validator->fault);
}

static enum vsp_status check_events(struct validator *validator, const struct vsp_chunk *chunk)
{
	struct thread_state *thread;

	validator->entry.size = 0;
	index_entry_encode(&validator->entry, chunk->offset, decoder_frame(validator->decoder));
	if (validator->entry.failed)
		return fail_memory(&validator->fault);
	validator->entries.crc =
		checksum(validator->entries.crc, validator->entry.data, validator->entry.size);
	validator->entries.count++;
	if (chunk->end_ns > validator->rules.latest_ns)
		validator->rules.latest_ns = chunk->end_ns;
	if (!chunk->depth && !chunk->key)
		broken(validator, chunk->offset, "key", "a chunk with no frame open is not a key");

	if (!rules_live_thread(&validator->rules, chunk->thread, &thread, chunk->offset,
			       &validator->fault))
		return check_thread(validator, chunk, thread);
	tolerate(validator, VSP_CORRUPT);
	return follow(validator, chunk, NULL);
}

static bool digests_differ(const struct digest *a, const struct digest *b)
{
	return a->count != b->count || a->crc != b->crc;
}

static void check_index(struct validator *validator, const struct vsp_chunk *end)
{
	if (end->ordinal != validator->index_offset)
		broken(validator, end->offset, "index",
		       "the end chunk does not point at the index");
	if (validator->has_copies && digests_differ(&validator->records, &validator->copies))
		broken(validator, validator->index_offset, "index",
		       "the copies in the index differ from the records");
	if (digests_differ(&validator->entries, &validator->index))
		broken(validator, validator->index_offset, "index",
		       "the index differs from the event chunks");
}

static void check_end(struct validator *validator, const struct vsp_chunk *chunk)
{
	if (!validator->lost)
		check_index(validator, chunk);
	if (chunk->end_ns < validator->rules.latest_ns)
		broken(validator, chunk->offset, "time-order",
		       "the session ends before something in it");
	for (uint32_t id = 1; id <= validator->rules.defined[SPACE_THREAD]; id++) {
		excuse_open_frames(validator, rules_thread(&validator->rules, id));
		tolerate(validator, rules_check_closed(&validator->rules, id, chunk->offset,
						       &validator->fault));
	}
}

static enum vsp_status check_chunk(struct validator *validator, const struct vsp_chunk *chunk)
{
	enum vsp_status status;

	if (!validator->index_offset && chunk->type >= VSP_CHUNK_RECORDS_COPY &&
	    chunk->type <= VSP_CHUNK_END)
		validator->index_offset = chunk->offset;
	if (validator->index_offset &&
	    (chunk->type == VSP_CHUNK_RECORDS || chunk->type == VSP_CHUNK_EVENTS))
		broken(validator, chunk->offset, "index", "data follows the index");
	status = vsp_decoder_load(validator->decoder, chunk, &validator->fault);
	if (status)
		return status;
	if (chunk->type == VSP_CHUNK_RECORDS || chunk->type == VSP_CHUNK_RECORDS_COPY)
		return check_records(validator, chunk);
	if (chunk->type == VSP_CHUNK_EVENTS)
		return check_events(validator, chunk);
	if (chunk->type == VSP_CHUNK_INDEX)
		digest_list(validator, &validator->index, chunk);
	if (chunk->type == VSP_CHUNK_END)
		check_end(validator, chunk);
	return VSP_OK;
}

/* Report a chunk that cannot be read. chunk is NULL if not even its header could be. */
static enum vsp_status give_up(struct validator *validator, const struct vsp_chunk *chunk)
{
	tolerate(validator, validator->fault.status);
	if (validator->fault.offset < FILE_HEADER_BYTES)
		return VSP_OK;
	validator->lost = true;
	if (!chunk || chunk->type != VSP_CHUNK_EVENTS) {
		validator->gaps++;
		validator->lost_records |= chunk && chunk->type == VSP_CHUNK_RECORDS;
	} else if (chunk->thread <= validator->rules.defined[SPACE_THREAD]) {
		struct thread_state *thread = rules_thread(&validator->rules, chunk->thread);

		if (!track_of(thread))
			return fail_memory(&validator->fault);
		forget_stack(validator, thread);
	}
	return VSP_OK;
}

static void validator_release(struct validator *validator)
{
	for (uint32_t id = 1; id <= validator->rules.defined[SPACE_THREAD]; id++) {
		struct track *track = rules_thread(&validator->rules, id)->owner_data;

		if (track)
			buffer_release(&track->stack);
		free(track);
	}
	rules_release(&validator->rules);
	buffer_release(&validator->entry);
	vsp_decoder_free(validator->decoder);
}

enum vsp_status vsp_validate(const struct vsp_reader *reader,
			     void (*report)(void *context, const struct vsp_error *fault),
			     void *context, struct vsp_error *error)
{
	struct validator validator = { report, context,
				       .has_copies = reader->header.content != CONTENT_VSPS };
	enum vsp_status status = vsp_decoder_new(&validator.decoder, reader, &validator.fault);
	struct vsp_reader walk = reader_rewound(reader);

	while (!status) {
		struct vsp_chunk chunk;
		bool is_listed = !(status = vsp_reader_next(&walk, &chunk, &validator.fault));

		if (is_listed)
			status = check_chunk(&validator, &chunk);
		if (vsp_status_is_damage(status))
			status = give_up(&validator, is_listed ? &chunk : NULL);
	}
	validator_release(&validator);
	if (status == VSP_END)
		return VSP_OK;
	if (error)
		*error = validator.fault;
	return status;
}
