/*
 * Decodes the payload of one chunk. next_event handles any event and checks every rule that one
 * chunk can break; next_plain is the same for the common entries and exits, and stops at anything
 * else.
 */
#include "libvsp/block.h"
#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/reader.h"
#include "libvsp/record.h"
#include "libvsp/sealed.h"

#include <stdlib.h>

enum { BATCH_EVENTS = 512 };

struct vsp_decoder {
	const struct vsp_reader *reader;
	struct codec codec;
	struct frame frame;
	struct vsp_chunk chunk; /* type 0 when nothing is loaded */
	bool is_foreign;
	struct buffer bytes, stack, items_block, times_block;
	struct cursor items, times; /* items: records, or the function column */
	uint64_t remaining, step_ns, time_ns, first_ns, depth, calls, idle_ns;
	struct vsp_event batch[BATCH_EVENTS];
};

enum vsp_status vsp_decoder_new(struct vsp_decoder **out, const struct vsp_reader *reader,
				struct vsp_error *error)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return fail_memory(error);
	(*out)->reader = reader;
	return VSP_OK;
}

void vsp_decoder_free(struct vsp_decoder *decoder)
{
	if (!decoder)
		return;
	codec_release(&decoder->codec);
	buffer_release(&decoder->bytes);
	buffer_release(&decoder->stack);
	buffer_release(&decoder->items_block);
	buffer_release(&decoder->times_block);
	free(decoder);
}

const struct frame *decoder_frame(const struct vsp_decoder *decoder)
{
	return &decoder->frame;
}

bool decoder_is_foreign(const struct vsp_decoder *decoder)
{
	return decoder->is_foreign;
}

struct vsp_text decoder_payload(const struct vsp_decoder *decoder)
{
	return (struct vsp_text){ (const char *)decoder->bytes.data + CHUNK_HEADER_BYTES +
					  decoder->frame.summary_bytes,
				  decoder->frame.payload_bytes };
}

struct vsp_text decoder_list(const struct vsp_decoder *decoder)
{
	return (struct vsp_text){ (const char *)decoder->items.data, decoder->items.size };
}

const uint32_t *vsp_decoder_stack(const struct vsp_decoder *decoder)
{
	return (const uint32_t *)decoder->stack.data;
}

static enum vsp_status load_block(struct vsp_decoder *decoder, struct payload *payload,
				  struct buffer *block, struct cursor *out, struct vsp_error *error)
{
	enum vsp_status status = block_decode(&decoder->codec, payload, block, error);

	*out = (struct cursor){ block->data, status ? 0 : block->size, 0 };
	return status;
}

static enum vsp_status load_stack(struct vsp_decoder *decoder, struct payload *payload,
				  struct vsp_error *error)
{
	const struct vsp_chunk *chunk = &decoder->chunk;
	struct cursor ids;
	enum vsp_status status = load_block(decoder, payload, &decoder->items_block, &ids, error);
	uint64_t id;

	if (status)
		return status;
	decoder->stack.size = 0;
	for (uint32_t i = 0; i < chunk->depth; i++) {
		if (!cursor_varint(&ids, &id) || !id || id > LIMIT_ID)
			return fail_rule(error, chunk->offset, "key", "a chunk's stack is invalid");
		buffer_append(&decoder->stack, &(uint32_t){ (uint32_t)id }, sizeof(uint32_t));
	}
	if (!cursor_done(&ids))
		return fail_rule(error, chunk->offset, "key", "a chunk's stack exceeds its depth");
	return decoder->stack.failed ? fail_memory(error) : VSP_OK;
}

static enum vsp_status load_events(struct vsp_decoder *decoder, struct payload *payload,
				   struct vsp_error *error)
{
	const struct vsp_chunk *chunk = &decoder->chunk;
	enum vsp_status status = VSP_OK;

	if (!cursor_varint(&payload->cursor, &decoder->step_ns) || !decoder->step_ns)
		return fail_rule(error, chunk->offset, "event", "a chunk's time step is invalid");
	if (decoder->step_ns > LIMIT_TIME_STEP_NS)
		return fail_limit(error, chunk->offset, "a chunk's time step is over the limit");
	if (chunk->key)
		status = load_stack(decoder, payload, error);
	if (!status)
		status =
			load_block(decoder, payload, &decoder->items_block, &decoder->items, error);
	if (!status)
		status =
			load_block(decoder, payload, &decoder->times_block, &decoder->times, error);
	decoder->time_ns = decoder->first_ns = chunk->start_ns;
	decoder->depth = chunk->depth;
	decoder->calls = decoder->idle_ns = 0;
	return status;
}

static enum vsp_status load_bytes(struct vsp_decoder *decoder, const struct vsp_chunk *chunk,
				  struct vsp_error *error)
{
	struct frame *frame = &decoder->frame;
	enum vsp_status status;

	if (chunk->size > FRAME_MAX_BYTES + LIMIT_PAYLOAD_BYTES)
		return fail_limit(error, chunk->offset, "a chunk's size is over the limit");
	if (!buffer_reserve(&decoder->bytes, chunk->size))
		return fail_memory(error);
	status = reader_read(decoder->reader, chunk->offset, decoder->bytes.data, chunk->size,
			     error);
	if (status)
		return status;
	if (frame_decode(frame, vsp_reader_header(decoder->reader), decoder->bytes.data,
			 chunk->size) ||
	    frame->sequence != chunk->sequence ||
	    chunk->size - CHUNK_HEADER_BYTES - frame->summary_bytes != frame->payload_bytes)
		return fail_rule(error, chunk->offset, "chunk-crc",
				 "a chunk changed while the file was being read");
	if (!checksum_holds(frame->payload_crc,
			    checksum(0, decoder_payload(decoder).data, frame->payload_bytes)))
		return fail_rule(error, chunk->offset, "payload-crc", "a chunk's data is damaged");
	return VSP_OK;
}

enum vsp_status vsp_decoder_load(struct vsp_decoder *decoder, const struct vsp_chunk *chunk,
				 struct vsp_error *error)
{
	enum vsp_status status = load_bytes(decoder, chunk, error);

	decoder->chunk = *chunk;
	decoder->is_foreign = !status && (!chunk->type || chunk->type > VSP_CHUNK_END);
	decoder->remaining = chunk->count;
	if (!status) {
		struct vsp_text bytes = decoder_payload(decoder);
		struct payload payload = { { (const uint8_t *)bytes.data, bytes.size, 0 },
					   chunk->offset };

		if (chunk->type == VSP_CHUNK_EVENTS)
			status = load_events(decoder, &payload, error);
		else if (chunk->type >= VSP_CHUNK_RECORDS && chunk->type <= VSP_CHUNK_INDEX)
			status = load_block(decoder, &payload, &decoder->items_block,
					    &decoder->items, error);
	}
	if (status)
		decoder->chunk.type = 0;
	return status;
}

enum vsp_status decoder_load_sealed(struct vsp_decoder *decoder, const struct sealed_chunk *sealed,
				    struct vsp_error *error)
{
	struct payload payload = { { sealed->payload, sealed->payload_bytes, 0 } };
	enum vsp_status status;

	decoder->chunk = sealed->summary;
	decoder->is_foreign = false;
	decoder->remaining = sealed->summary.count;
	status = load_events(decoder, &payload, error);
	decoder->chunk.type = status ? 0 : VSP_CHUNK_EVENTS;
	return status;
}

enum vsp_status vsp_decoder_record(struct vsp_decoder *decoder, struct vsp_record *record,
				   struct vsp_error *error)
{
	struct vsp_chunk *chunk = &decoder->chunk;
	enum vsp_status status;

	if (chunk->type != VSP_CHUNK_RECORDS && chunk->type != VSP_CHUNK_RECORDS_COPY)
		return VSP_END;
	if (cursor_done(&decoder->items) != !decoder->remaining)
		status = fail_rule(error, chunk->offset, "totals",
				   "a chunk does not hold as many records as it says");
	else if (!decoder->remaining--)
		status = VSP_END;
	else
		status = record_decode(&decoder->items, record, chunk->offset, error);
	if (status)
		chunk->type = 0;
	return status;
}

static enum vsp_status bad_event(const struct vsp_decoder *decoder, struct vsp_error *error)
{
	return fail_rule(error, decoder->chunk.offset, "event",
			 "an event is incomplete or of no known kind");
}

static enum vsp_status open_frame(struct vsp_decoder *decoder, uint64_t function,
				  struct vsp_error *error)
{
	if (!function)
		return bad_event(decoder, error);
	if (function > LIMIT_ID || decoder->depth++ == LIMIT_DEPTH)
		return fail_limit(error, decoder->chunk.offset,
				  "a function's id or the stack's depth is over the limit");
	return VSP_OK;
}

static enum vsp_status check_escape(const struct vsp_event *event, uint64_t offset,
				    struct vsp_error *error)
{
	struct escape escape;

	return escape_parse(&escape, event) ?
		       VSP_OK :
		       fail_rule(error, offset, "event", "an escape lacks the form of its kind");
}

static enum vsp_status interpret(struct vsp_decoder *decoder, uint64_t code, uint64_t delta_ns,
				 struct vsp_event *event, struct vsp_error *error)
{
	uint64_t offset = decoder->chunk.offset;
	struct cursor data;

	switch (code) {
	case CODE_EXIT:
	case CODE_LEAVE:
		event->kind = code == CODE_EXIT ? VSP_EVENT_EXIT : VSP_EVENT_LEAVE;
		if (!decoder->depth--)
			return fail_rule(error, offset, "balance", "no frame is open to close");
		return VSP_OK;
	case CODE_RESUME:
		event->kind = VSP_EVENT_RESUME;
		if (!cursor_varint(&decoder->items, &event->as.value))
			return bad_event(decoder, error);
		return open_frame(decoder, event->as.value, error);
	case CODE_OFF_CPU:
	case CODE_STALL:
		event->kind = code == CODE_STALL ? VSP_EVENT_STALL : VSP_EVENT_OFF_CPU;
		if (!cursor_varint(&decoder->times, &event->as.value))
			return bad_event(decoder, error);
		if (event->as.value > delta_ns)
			return fail_rule(error, offset, "amount",
					 "a wait is longer than the time since the event before");
		decoder->idle_ns += decoder->depth ? event->as.value : 0;
		return VSP_OK;
	case CODE_ESCAPE:
		if (!cursor_sized(&decoder->items, &data))
			return bad_event(decoder, error);
		if (data.size > LIMIT_TEXT_BYTES)
			return fail_limit(error, offset, "an escape's size is over the limit");
		event->kind = VSP_EVENT_ESCAPE;
		event->as.data = (const char *)data.data;
		event->size = (uint32_t)data.size;
		return check_escape(event, offset, error);
	default:
		event->kind = VSP_EVENT_ENTER;
		event->as.value = code - CODE_RESERVED;
		decoder->calls++;
		return open_frame(decoder, event->as.value, error);
	}
}

static enum vsp_status next_event(struct vsp_decoder *decoder, struct vsp_event *event,
				  struct vsp_error *error)
{
	uint64_t code, steps, delta_ns;

	if (cursor_done(&decoder->items) && cursor_done(&decoder->times))
		return fail_rule(error, decoder->chunk.offset, "totals",
				 "a chunk does not hold as many events as it says");
	if (!cursor_varint(&decoder->items, &code) || !cursor_varint(&decoder->times, &steps))
		return bad_event(decoder, error);
	if (steps > (decoder->chunk.end_ns - decoder->time_ns) / decoder->step_ns)
		return fail_rule(error, decoder->chunk.offset, "totals",
				 "an event lies after the end of its chunk");
	delta_ns = steps * decoder->step_ns;
	decoder->time_ns += delta_ns;
	if (decoder->remaining-- == decoder->chunk.count)
		decoder->first_ns = decoder->time_ns;
	if (!decoder->depth)
		decoder->idle_ns += delta_ns;
	*event = (struct vsp_event){ .time_ns = decoder->time_ns };
	return interpret(decoder, code, delta_ns, event, error);
}

/* Each event takes at most this much of a column here. */
enum { PLAIN_BYTES = 2 };

static size_t at_most(size_t count, uint64_t most)
{
	return count < most ? count : (size_t)most;
}

/* How many events can be read without a check on the columns' ends or the depth's limit. */
static size_t safe_count(const struct vsp_decoder *decoder, size_t count)
{
	count = at_most(count, (decoder->items.size - decoder->items.pos) / PLAIN_BYTES);
	count = at_most(count, (decoder->times.size - decoder->times.pos) / PLAIN_BYTES);
	return at_most(count, LIMIT_DEPTH - decoder->depth);
}

static __attribute__((noinline)) size_t next_plain(struct vsp_decoder *decoder,
						   struct vsp_event *events, size_t count)
{
	const uint8_t *codes = decoder->items.data + decoder->items.pos;
	const uint8_t *times = decoder->times.data + decoder->times.pos;
	const uint64_t step_ns = decoder->step_ns, end_ns = decoder->chunk.end_ns;
	const struct vsp_event *end = events + safe_count(decoder, count);
	uint64_t time_ns = decoder->time_ns, depth = decoder->depth;
	struct vsp_event *event = events;
	size_t i;

	for (; event < end && depth; event++) {
		uint64_t code = codes[0], steps = times[0], next_ns;
		size_t code_bytes = 1, time_bytes = 1;

		if (__builtin_expect(steps > 0x7f, 0)) {
			if (times[time_bytes++] > 0x7f)
				break;
			steps += ((uint64_t)times[1] << 7) - 0x80;
		}
		next_ns = time_ns + steps * step_ns;
		if (next_ns > end_ns)
			break;
		if (code == CODE_EXIT) {
			*event = (struct vsp_event){ .time_ns = next_ns, .kind = VSP_EVENT_EXIT };
			depth--;
		} else {
			uint64_t wide = code >> 7;

			code += (((uint64_t)codes[1] << 7) - 0x80) & -wide;
			code_bytes += wide;
			if (code - CODE_RESERVED - 1 >= (1 << 14) - CODE_RESERVED - 1)
				break;
			*event = (struct vsp_event){ next_ns,
						     { code - CODE_RESERVED },
						     VSP_EVENT_ENTER };
			depth++;
		}
		time_ns = next_ns;
		codes += code_bytes;
		times += time_bytes;
	}
	i = event - events;

	/* Entries less exits is the change in depth; entries plus exits is i. */
	decoder->calls += (i + depth - decoder->depth) / 2;
	decoder->remaining -= i;
	decoder->depth = depth;
	decoder->time_ns = time_ns;
	decoder->items.pos = codes - decoder->items.data;
	decoder->times.pos = times - decoder->times.data;
	return i;
}

static enum vsp_status check_totals(const struct vsp_decoder *decoder, struct vsp_error *error)
{
	const struct vsp_chunk *chunk = &decoder->chunk;

	if (!cursor_done(&decoder->items) || !cursor_done(&decoder->times) ||
	    decoder->time_ns != chunk->end_ns || decoder->calls != chunk->calls ||
	    chunk->end_ns - chunk->start_ns - decoder->idle_ns != chunk->cpu_ns)
		return fail_rule(error, chunk->offset, "totals",
				 "a chunk's events do not add up to its summary");
	if (chunk->end_ns - decoder->first_ns > CHUNK_SPAN_NS)
		return fail_rule(error, chunk->offset, "span",
				 "a chunk's events span more than a second");
	return VSP_END;
}

enum vsp_status vsp_decoder_events(struct vsp_decoder *decoder, const struct vsp_event **events,
				   size_t *count, struct vsp_error *error)
{
	size_t wanted = decoder->remaining < BATCH_EVENTS ? decoder->remaining : BATCH_EVENTS;
	enum vsp_status status = VSP_OK;
	size_t done = 0;

	*events = decoder->batch;
	*count = 0;
	if (decoder->chunk.type != VSP_CHUNK_EVENTS)
		return VSP_END;
	if (!wanted)
		status = check_totals(decoder, error);
	while (!status && done < wanted) {
		status = next_event(decoder, &decoder->batch[done++], error);
		if (!status)
			done += next_plain(decoder, &decoder->batch[done], wanted - done);
	}
	if (status)
		decoder->chunk.type = 0;
	else
		*count = done;
	return status;
}
