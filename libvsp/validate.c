/*
 * The rules that span chunks. Once a chunk is lost, later ones are still checked on their own,
 * but no longer against what came before: one fault should not be reported as a thousand.
 */
#include "libvsp/block.h"
#include "libvsp/error.h"
#include "libvsp/reader.h"
#include "libvsp/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Stands for a list that is too long to keep, in order to compare it with its copy. */
struct digest {
	uint64_t count;
	uint32_t crc;
};

struct track {
	struct buffer stack; /* of uint32_t */
	uint64_t ordinal;
};

struct validator {
	struct vsp_decoder *decoder;
	struct rules rules; /* a thread's owner_data is its track */
	struct digest records, copies, entries, index;
	struct buffer entry;
	uint64_t index_offset;
	bool lost, has_copies;
};

static enum vsp_status digest_list(struct validator *validator, struct digest *digest,
				   const struct vsp_chunk *chunk, struct vsp_error *error)
{
	struct vsp_text list = decoder_list(validator->decoder);
	uint64_t expected = digest->count;

	digest->crc = checksum(digest->crc, list.data, list.size);
	digest->count = chunk->ordinal + chunk->count;
	if (!validator->lost && chunk->ordinal != expected)
		return fail_rule(error, chunk->offset, "ordinal",
				 "a list goes on at %" PRIu64 " where %" PRIu64 " is next",
				 chunk->ordinal, expected);
	return VSP_OK;
}

static enum vsp_status check_records(struct validator *validator, const struct vsp_chunk *chunk,
				     struct vsp_error *error)
{
	bool original = chunk->type == VSP_CHUNK_RECORDS;
	enum vsp_status status = digest_list(
		validator, original ? &validator->records : &validator->copies, chunk, error);
	struct vsp_record record;

	while (!status) {
		status = vsp_decoder_record(validator->decoder, &record, error);
		if (!status && original && !validator->lost)
			status = rules_apply(&validator->rules, &record, chunk->offset, error);
	}
	return status == VSP_END ? VSP_OK : status;
}

static enum vsp_status check_opening(struct validator *validator, const struct vsp_chunk *chunk,
				     struct thread_state *thread, struct vsp_error *error)
{
	struct track *track = thread->owner_data;

	if (!track)
		track = thread->owner_data = calloc(1, sizeof(*track));
	if (!track)
		return fail_memory(error);
	if (chunk->ordinal != track->ordinal++)
		return fail_rule(error, chunk->offset, "ordinal",
				 "a chunk of thread %u is out of turn", chunk->thread);
	if (chunk->start_ns != thread->time_ns)
		return fail_rule(error, chunk->offset, "time-order",
				 "a chunk of thread %u does not start where the last ended",
				 chunk->thread);
	if (chunk->depth != thread->depth || (!chunk->depth && !chunk->key) ||
	    (chunk->key && track->stack.size &&
	     memcmp(vsp_decoder_stack(validator->decoder), track->stack.data, track->stack.size) !=
		     0))
		return fail_rule(error, chunk->offset, "key",
				 "a chunk of thread %u does not start with the stack that was open",
				 chunk->thread);
	return VSP_OK;
}

static enum vsp_status follow(const struct validator *validator, const struct vsp_chunk *chunk,
			      struct buffer *stack, const struct vsp_event *event,
			      struct vsp_error *error)
{
	if (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE)
		stack->size -= sizeof(uint32_t);
	if (event->kind != VSP_EVENT_ENTER && event->kind != VSP_EVENT_RESUME)
		return VSP_OK;
	if (event->as.value > validator->rules.defined[SPACE_FUNCTION])
		return fail_rule(error, chunk->offset, "id-defined",
				 "function %" PRIu64 " is not defined", event->as.value);
	buffer_append(stack, &(uint32_t){ (uint32_t)event->as.value }, sizeof(uint32_t));
	return stack->failed ? fail_memory(error) : VSP_OK;
}

static enum vsp_status check_events(struct validator *validator, const struct vsp_chunk *chunk,
				    struct vsp_error *error)
{
	struct thread_state *thread = NULL;
	enum vsp_status status = VSP_OK;
	struct track *track = NULL;
	const struct vsp_event *events;
	size_t count;

	validator->entry.size = 0;
	index_entry_encode(&validator->entry, chunk->offset, decoder_frame(validator->decoder));
	if (validator->entry.failed)
		return fail_memory(error);
	validator->entries.crc =
		checksum(validator->entries.crc, validator->entry.data, validator->entry.size);
	validator->entries.count++;

	if (!validator->lost) {
		status = rules_live_thread(&validator->rules, chunk->thread, &thread, chunk->offset,
					   error);
		if (!status)
			status = check_opening(validator, chunk, thread, error);
		if (status)
			return status;
		track = thread->owner_data;
	}
	while (!status) {
		status = vsp_decoder_events(validator->decoder, &events, &count, error);
		for (size_t i = 0; track && !status && i < count; i++)
			status = follow(validator, chunk, &track->stack, &events[i], error);
	}
	if (track) {
		thread->time_ns = chunk->end_ns;
		thread->depth = (uint32_t)(track->stack.size / sizeof(uint32_t));
		if (!thread->depth)
			buffer_release(&track->stack);
	}
	if (chunk->end_ns > validator->rules.latest_ns)
		validator->rules.latest_ns = chunk->end_ns;
	return status == VSP_END ? VSP_OK : status;
}

static bool digests_differ(const struct digest *a, const struct digest *b)
{
	return a->count != b->count || a->crc != b->crc;
}

static enum vsp_status check_end(struct validator *validator, const struct vsp_chunk *chunk,
				 struct vsp_error *error)
{
	if (validator->lost)
		return VSP_OK;
	if (chunk->ordinal != validator->index_offset)
		return fail_rule(error, chunk->offset, "index",
				 "the end chunk does not point at the index");
	if (validator->has_copies && digests_differ(&validator->records, &validator->copies))
		return fail_rule(error, validator->index_offset, "index",
				 "the copies in the index differ from the records");
	if (digests_differ(&validator->entries, &validator->index))
		return fail_rule(error, validator->index_offset, "index",
				 "the index differs from the event chunks");
	if (chunk->end_ns < validator->rules.latest_ns)
		return fail_rule(error, chunk->offset, "time-order",
				 "the session ends before something in it");
	return rules_check_closed(&validator->rules, chunk->offset, error);
}

static enum vsp_status check_chunk(struct validator *validator, const struct vsp_chunk *chunk,
				   struct vsp_error *error)
{
	enum vsp_status status = vsp_decoder_load(validator->decoder, chunk, error);

	if (status)
		return status;
	if (!validator->index_offset && chunk->type >= VSP_CHUNK_RECORDS_COPY &&
	    chunk->type <= VSP_CHUNK_END)
		validator->index_offset = chunk->offset;
	if (validator->index_offset &&
	    (chunk->type == VSP_CHUNK_RECORDS || chunk->type == VSP_CHUNK_EVENTS))
		return fail_rule(error, chunk->offset, "index", "data follows the index");

	switch (chunk->type) {
	case VSP_CHUNK_RECORDS:
	case VSP_CHUNK_RECORDS_COPY:
		return check_records(validator, chunk, error);
	case VSP_CHUNK_EVENTS:
		return check_events(validator, chunk, error);
	case VSP_CHUNK_INDEX:
		return digest_list(validator, &validator->index, chunk, error);
	case VSP_CHUNK_END:
		return check_end(validator, chunk, error);
	default:
		return VSP_OK;
	}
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

enum vsp_status vsp_validate(struct vsp_reader *reader,
			     void (*report)(void *context, const struct vsp_error *fault),
			     void *context, struct vsp_error *error)
{
	struct validator validator = { .has_copies = vsp_reader_header(reader)->content !=
						     CONTENT_SUMMARY };
	struct vsp_error fault;
	enum vsp_status status = vsp_decoder_new(&validator.decoder, reader, &fault);

	while (!status) {
		struct vsp_chunk chunk;

		status = vsp_reader_next(reader, &chunk, &fault);
		if (!status)
			status = check_chunk(&validator, &chunk, &fault);
		if (vsp_status_is_damage(status)) {
			report(context, &fault);
			validator.lost = true;
			status = VSP_OK;
		}
	}
	validator_release(&validator);
	if (status == VSP_END)
		return VSP_OK;
	if (error)
		*error = fault;
	return status;
}
