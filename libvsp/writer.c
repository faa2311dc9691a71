/*
 * The writer. Records that are held back are written before any event chunk, so definitions
 * precede their use. The file only ever ends in a whole chunk: a failed write is cut off again.
 */
#include "libvsp/writer.h"

#include "libvsp/bounded.h"
#include "libvsp/encoder.h"
#include "libvsp/error.h"
#include "libvsp/reader.h"
#include "libvsp/rules.h"
#include "libvsp/sealed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LIST_BYTES = 1 << 18, WORTH_SEALING_BYTES = 4096 };
/* The part of FRAME_MOST_BYTES that is for a frame's id in two more keys. */
enum { FRAME_SPARE_BYTES = 8 };

/* Records or index entries on their way into a chunk. */
struct list {
	struct buffer raw;
	uint64_t ordinal, count;
};

/* A list that is written at the end. Its full chunks wait compressed, each after its count. */
struct deferred {
	struct list list;
	struct buffer chunks;
	uint64_t sealed; /* how many of them */
};

struct vsp_writer {
	int fd;
	struct vsp_header header;
	uint64_t offset, sequence;
	uint64_t open_frames;		  /* in all threads, after the chunks that are written */
	uint64_t owed_bytes, owed_frames; /* the sums of the encoders' */
	uint32_t step_ns;
	bool hurry;
	struct vsp_error failure;
	struct rules rules; /* a thread's owner_data is its encoder */
	struct codec codec;
	struct buffer payload;
	struct list records;
	struct deferred copies, index;
};

/* Remember an error after which the writer's state can no longer be trusted. */
static enum vsp_status settle(struct vsp_writer *writer, struct vsp_error *error)
{
	if (writer->failure.status && error)
		*error = writer->failure;
	return writer->failure.status;
}

static void write_parts(struct vsp_writer *writer, struct iovec parts[2])
{
	uint64_t total = parts[0].iov_len + parts[1].iov_len;

	while (!writer->failure.status && parts[0].iov_len + parts[1].iov_len) {
		ssize_t done = writev(writer->fd, parts, 2);

		if (done < 0 && errno != EINTR) {
			error_set_errno(&writer->failure, writer->offset);
			/* A pipe or a device cannot be cut; a reader copes with the torn end. */
			while (ftruncate(writer->fd, (off_t)writer->offset) && errno == EINTR)
				;
		}
		for (int i = 0; i < 2 && done > 0; i++) {
			size_t part =
				(size_t)done < parts[i].iov_len ? (size_t)done : parts[i].iov_len;

			parts[i].iov_base = (char *)parts[i].iov_base + part;
			parts[i].iov_len -= part;
			done -= (ssize_t)part;
		}
	}
	writer->offset += total;
}

static void write_frame(struct vsp_writer *writer, struct frame *frame, const void *payload,
			size_t size)
{
	uint8_t head[FRAME_MAX_BYTES];
	struct iovec parts[2] = { { head, 0 }, { (void *)payload, size } };

	frame->sequence = writer->sequence++;
	frame->payload_bytes = (uint32_t)size;
	frame->payload_crc = checksum(0, payload, size);
	parts[0].iov_len = frame_encode(frame, &writer->header, head);
	write_parts(writer, parts);
}

static bool check_memory(struct vsp_writer *writer, const struct buffer *buffer)
{
	if (buffer->failed && !writer->failure.status)
		(void)fail_memory(&writer->failure);
	return !writer->failure.status;
}

static void write_list(struct vsp_writer *writer, enum vsp_chunk_type type, uint64_t ordinal,
		       uint64_t count, const void *block, size_t size)
{
	struct frame frame = { .type = (uint16_t)type,
			       .flags = type == VSP_CHUNK_RECORDS ? VSP_CHUNK_CRITICAL : 0 };

	summary_encode(&frame, &(struct vsp_chunk){ .ordinal = ordinal, .count = count });
	write_frame(writer, &frame, block, size);
}

/* Leave the list's block in writer->payload. */
static bool compress_list(struct vsp_writer *writer, const struct list *list)
{
	writer->payload.size = 0;
	block_encode(&writer->codec, &writer->payload, &list->raw, true);
	payload_pad(&writer->payload, list->raw.size, list->count);
	return check_memory(writer, &writer->payload);
}

static void list_advance(struct list *list)
{
	list->ordinal += list->count;
	list->count = list->raw.size = 0;
}

static void deferred_seal(struct vsp_writer *writer, struct deferred *deferred)
{
	if (!deferred->list.count || !compress_list(writer, &deferred->list))
		return;
	buffer_varint(&deferred->chunks, deferred->list.count);
	buffer_varint(&deferred->chunks, writer->payload.size);
	buffer_append(&deferred->chunks, writer->payload.data, writer->payload.size);
	check_memory(writer, &deferred->chunks);
	deferred->sealed++;
	list_advance(&deferred->list);
}

static void deferred_grew(struct vsp_writer *writer, struct deferred *deferred, uint64_t count)
{
	deferred->list.count += count;
	if (check_memory(writer, &deferred->list.raw) && deferred->list.raw.size >= LIST_BYTES)
		deferred_seal(writer, deferred);
}

static void deferred_write(struct vsp_writer *writer, struct deferred *deferred,
			   enum vsp_chunk_type type)
{
	uint64_t ordinal = 0, count;
	struct cursor chunks, block;

	deferred_seal(writer, deferred);
	chunks = (struct cursor){ deferred->chunks.data, deferred->chunks.size, 0 };
	for (; cursor_varint(&chunks, &count) && cursor_sized(&chunks, &block); ordinal += count)
		write_list(writer, type, ordinal, count, block.data, block.size);
}

static void flush_records(struct vsp_writer *writer)
{
	struct list *records = &writer->records;

	if (!records->count || !compress_list(writer, records))
		return;
	write_list(writer, VSP_CHUNK_RECORDS, records->ordinal, records->count,
		   writer->payload.data, writer->payload.size);
	if (writer->header.content != CONTENT_VSPS) {
		buffer_append(&writer->copies.list.raw, records->raw.data, records->raw.size);
		deferred_grew(writer, &writer->copies, records->count);
	}
	list_advance(records);
}

static void write_events(struct vsp_writer *writer, const struct vsp_chunk *chunk,
			 const void *payload, size_t size)
{
	struct frame frame = { .type = VSP_CHUNK_EVENTS, .flags = VSP_CHUNK_CRITICAL };
	uint64_t offset = writer->offset;

	summary_encode(&frame, chunk);
	write_frame(writer, &frame, payload, size);
	index_entry_encode(&writer->index.list.raw, offset, &frame);
	deferred_grew(writer, &writer->index, 1);
}

/* A thread may need a chunk for what it holds, and one more for leaving its frames. */
static void note_owed(struct vsp_writer *writer, struct encoder *encoder)
{
	writer->owed_bytes -= encoder->owed_bytes;
	encoder->owed_bytes = encoder->opening.size + encoder->functions.size +
			      encoder->times.size + (uint64_t)FRAME_MOST_BYTES * encoder->depth +
			      (uint64_t)CHUNK_MOST_BYTES * (encoder->chunk.count ? 2 : 1);
	writer->owed_bytes += encoder->owed_bytes;
	writer->owed_frames += (uint64_t)encoder->depth - encoder->owed_frames;
	encoder->owed_frames = encoder->depth;
}

static void flush_events(struct vsp_writer *writer, struct encoder *encoder)
{
	struct vsp_chunk chunk;

	if (!encoder || !encoder->chunk.count)
		return;
	flush_records(writer);
	writer->open_frames += (uint64_t)encoder->depth - encoder->chunk.depth;
	if (!writer->failure.status)
		rules_check_open_frames(writer->open_frames, writer->offset, &writer->failure);
	writer->payload.size = 0;
	encoder_seal(encoder, &writer->codec, writer->hurry, &writer->payload, &chunk);
	note_owed(writer, encoder);
	if (check_memory(writer, &writer->payload))
		write_events(writer, &chunk, writer->payload.data, writer->payload.size);
}

enum vsp_status vsp_writer_new(struct vsp_writer **out, int fd, const struct vsp_header *header,
			       struct vsp_error *error)
{
	struct vsp_writer *writer = calloc(1, sizeof(*writer));
	uint8_t bytes[FILE_HEADER_BYTES];
	enum vsp_status status;

	*out = NULL;
	if (!writer)
		return fail_memory(error);
	writer->fd = fd;
	writer->header = *header;
	writer->step_ns = 1;
	header_encode(header, bytes);
	write_parts(writer, (struct iovec[2]){ { bytes, sizeof(bytes) } });
	status = settle(writer, error);
	if (status)
		vsp_writer_free(writer);
	else
		*out = writer;
	return status;
}

void vsp_writer_free(struct vsp_writer *writer)
{
	if (!writer)
		return;
	for (uint32_t id = 1; id <= writer->rules.defined[SPACE_THREAD]; id++)
		encoder_free(rules_thread(&writer->rules, id)->owner_data);
	rules_release(&writer->rules);
	codec_release(&writer->codec);
	buffer_release(&writer->payload);
	buffer_release(&writer->records.raw);
	buffer_release(&writer->copies.list.raw);
	buffer_release(&writer->copies.chunks);
	buffer_release(&writer->index.list.raw);
	buffer_release(&writer->index.chunks);
	free(writer);
}

void vsp_writer_set(struct vsp_writer *writer, enum vsp_writer_setting setting, uint32_t value)
{
	if (setting == VSP_WRITER_TIME_STEP_NS)
		writer->step_ns = value && value <= LIMIT_TIME_STEP_NS ? value : 1;
	else if (setting == VSP_WRITER_HURRY)
		writer->hurry = value;
	else if (setting == VSP_WRITER_THOROUGH)
		writer->codec.thorough = value;
}

enum vsp_status vsp_writer_record(struct vsp_writer *writer, const struct vsp_record *record,
				  struct vsp_error *error)
{
	enum vsp_status status = settle(writer, error);

	if (!status)
		status = record_check_limits(record, writer->offset, error);
	if (!status)
		status = rules_apply(&writer->rules, record, writer->offset, error);
	if (status == VSP_NO_MEMORY)
		(void)fail_memory(&writer->failure);
	if (status)
		return status;

	if (record->type == VSP_RECORD_THREAD_END) {
		struct thread_state *thread =
			rules_thread(&writer->rules, record->as.thread_end.thread);
		struct encoder *encoder = thread->owner_data;

		flush_events(writer, encoder);
		writer->owed_bytes -= encoder ? encoder->owed_bytes : 0;
		encoder_free(encoder);
		thread->owner_data = NULL;
	}
	record_encode(&writer->records.raw, record);
	writer->records.count++;
	if (check_memory(writer, &writer->records.raw) && writer->records.raw.size >= LIST_BYTES)
		flush_records(writer);
	return settle(writer, error);
}

static enum vsp_status begin_events(struct vsp_writer *writer, uint32_t thread,
				    struct thread_state **state, struct vsp_error *error)
{
	enum vsp_status status = settle(writer, error);
	struct encoder *encoder;

	if (!status)
		status = rules_live_thread(&writer->rules, thread, state, writer->offset, error);
	if (status)
		return status;
	if (!(*state)->owner_data)
		(*state)->owner_data = encoder_new(thread, (*state)->time_ns);
	encoder = (*state)->owner_data;
	if (encoder && !encoder->chunk.count)
		encoder->step_ns = writer->step_ns;
	if (!encoder)
		(void)fail_memory(&writer->failure);
	return settle(writer, error);
}

static enum vsp_status end_events(struct vsp_writer *writer, struct thread_state *state,
				  enum vsp_status status)
{
	struct encoder *encoder = state->owner_data;

	note_owed(writer, encoder);
	if (status == VSP_NO_MEMORY)
		(void)fail_memory(&writer->failure);
	state->time_ns = encoder->chunk.end_ns;
	state->depth = encoder->depth;
	if (state->time_ns > writer->rules.latest_ns)
		writer->rules.latest_ns = state->time_ns;
	return status;
}

enum vsp_status vsp_writer_events(struct vsp_writer *writer, uint32_t thread,
				  const struct vsp_event *events, size_t count,
				  struct vsp_error *error)
{
	struct thread_state *state = NULL;
	enum vsp_status status = begin_events(writer, thread, &state, error);

	if (status)
		return status;
	((struct encoder *)state->owner_data)->subjects_defined =
		writer->rules.defined[SPACE_SUBJECT];
	for (size_t done = 0, taken; !status && done < count; done += taken) {
		status = encoder_add(state->owner_data, events + done, count - done,
				     writer->rules.defined[SPACE_FUNCTION], &taken, error);
		if (!status && done + taken < count) {
			flush_events(writer, state->owner_data);
			status = settle(writer, error);
		}
	}
	return end_events(writer, state, status);
}

enum vsp_status writer_run(struct vsp_writer *writer, uint32_t thread, const struct event_run *run,
			   struct vsp_error *error)
{
	struct thread_state *state = NULL;
	enum vsp_status status = begin_events(writer, thread, &state, error);

	if (status)
		return status;
	if (!encoder_fits_run(state->owner_data, run))
		flush_events(writer, state->owner_data);
	status = settle(writer, error);
	return end_events(writer, state,
			  status ? status : encoder_add_run(state->owner_data, run, error));
}

enum vsp_status writer_sealed(struct vsp_writer *writer, uint32_t thread,
			      const struct sealed_chunk *sealed, struct vsp_error *error)
{
	struct thread_state *state = NULL;
	enum vsp_status status = begin_events(writer, thread, &state, error);
	struct vsp_chunk chunk = sealed->summary;
	struct encoder *encoder;

	if (status)
		return status;
	encoder = state->owner_data;
	if (chunk.depth != encoder->depth)
		return fail_rule(error, writer->offset, "key",
				 "a chunk does not continue thread %u", thread);
	flush_records(writer);
	flush_events(writer, encoder);
	chunk.thread = thread;
	chunk.ordinal = encoder->chunk.ordinal++;
	chunk.end_ns = encoder->chunk.end_ns + (chunk.end_ns - chunk.start_ns);
	chunk.start_ns = encoder->chunk.end_ns;
	writer->open_frames += (uint64_t)sealed->end_depth - encoder->depth;
	encoder->chunk.start_ns = encoder->chunk.end_ns = chunk.end_ns;
	encoder->chunk.depth = encoder->depth = sealed->end_depth;
	write_events(writer, &chunk, sealed->payload, sealed->payload_bytes);
	return end_events(writer, state, settle(writer, error));
}

uint64_t writer_written_bytes(const struct vsp_writer *writer)
{
	return writer->offset;
}

static uint64_t deferred_most_bytes(const struct deferred *deferred)
{
	return deferred->chunks.size + deferred->list.raw.size +
	       (deferred->sealed + 1) * CHUNK_MOST_BYTES;
}

uint64_t writer_most_bytes(const struct vsp_writer *writer)
{
	return writer->offset + writer->owed_bytes +
	       2 * (writer->records.raw.size + CHUNK_MOST_BYTES) +
	       deferred_most_bytes(&writer->copies) + deferred_most_bytes(&writer->index);
}

uint64_t writer_closed_bytes(const struct vsp_writer *writer)
{
	return writer_most_bytes(writer) - FRAME_SPARE_BYTES * writer->owed_frames;
}

/* Each record is written twice. */
uint64_t writer_record_most_bytes(const struct vsp_record *record)
{
	uint64_t bytes = 2 * (uint64_t)VARINT_MAX_BYTES + record->extra.size;

	for (const struct field *field = record_layout(record->type)->fields; field->name; field++)
		bytes += VARINT_MAX_BYTES +
			 (field_is_text(field) ? field_text(record, field).size : 0);
	return 2 * bytes;
}

enum vsp_status writer_squeeze(struct vsp_writer *writer, struct vsp_error *error)
{
	flush_records(writer);
	for (uint32_t id = 1; id <= writer->rules.defined[SPACE_THREAD]; id++)
		flush_events(writer, rules_thread(&writer->rules, id)->owner_data);
	/* A short list would lose more by a chunk of its own than it could gain. */
	if (writer->copies.list.raw.size > WORTH_SEALING_BYTES)
		deferred_seal(writer, &writer->copies);
	if (writer->index.list.raw.size > WORTH_SEALING_BYTES)
		deferred_seal(writer, &writer->index);
	return settle(writer, error);
}

enum vsp_status writer_leave_frames(struct vsp_writer *writer, uint32_t thread,
				    struct vsp_error *error)
{
	enum vsp_status status = settle(writer, error);

	while (!status && thread - 1 < writer->rules.defined[SPACE_THREAD] &&
	       rules_thread(&writer->rules, thread)->depth) {
		const struct vsp_event leave = { rules_thread(&writer->rules, thread)->time_ns,
						 .kind = VSP_EVENT_LEAVE };

		status = vsp_writer_events(writer, thread, &leave, 1, error);
	}
	return status;
}

enum vsp_status vsp_writer_flush(struct vsp_writer *writer, uint32_t thread,
				 struct vsp_error *error)
{
	flush_records(writer);
	if (thread && thread <= writer->rules.defined[SPACE_THREAD])
		flush_events(writer, rules_thread(&writer->rules, thread)->owner_data);
	return settle(writer, error);
}

enum vsp_status writer_foreign_chunk(struct vsp_writer *writer, struct frame *frame,
				     struct vsp_text payload, struct vsp_error *error)
{
	if (payload.size > LIMIT_PAYLOAD_BYTES)
		return fail_limit(error, writer->offset, "a chunk's size is over the limit");
	flush_records(writer);
	write_frame(writer, frame, payload.data, payload.size);
	return settle(writer, error);
}

enum vsp_status vsp_writer_copy(struct vsp_writer *writer, const struct vsp_decoder *decoder,
				struct vsp_error *error)
{
	struct frame frame = *decoder_frame(decoder);

	if (!decoder_is_foreign(decoder))
		return fail_rule(error, writer->offset, NULL,
				 "only a chunk of unknown type can be copied");
	return writer_foreign_chunk(writer, &frame, decoder_payload(decoder), error);
}

enum vsp_status vsp_writer_finish(struct vsp_writer *writer, uint64_t end_ns,
				  struct vsp_error *error)
{
	enum vsp_status status = settle(writer, error);
	struct frame frame = { .type = VSP_CHUNK_END, .flags = VSP_CHUNK_CRITICAL };
	struct vsp_chunk end = { 0 };

	if (!status && end_ns > LIMIT_TIME_NS)
		status = fail_limit(error, writer->offset, "the session's end is over the limit");
	for (uint32_t id = 1; !status && id <= writer->rules.defined[SPACE_THREAD]; id++)
		status = rules_check_closed(&writer->rules, id, writer->offset, error);
	if (status)
		return status;

	flush_records(writer);
	for (uint32_t id = 1; id <= writer->rules.defined[SPACE_THREAD]; id++)
		flush_events(writer, rules_thread(&writer->rules, id)->owner_data);
	end.ordinal = writer->offset;
	end.end_ns = end_ns > writer->rules.latest_ns ? end_ns : writer->rules.latest_ns;
	deferred_write(writer, &writer->copies, VSP_CHUNK_RECORDS_COPY);
	deferred_write(writer, &writer->index, VSP_CHUNK_INDEX);
	summary_encode(&frame, &end);
	write_frame(writer, &frame, NULL, 0);
	status = settle(writer, error);
	if (!status)
		(void)fail_rule(&writer->failure, writer->offset, "end", "the file is finished");
	return status;
}
