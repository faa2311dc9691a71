/*
 * Walks the chunk headers of a file. After damage it searches for the next header whose checksum
 * holds. It sees the file as long as it was when opened, so a growing file reads as unfinished.
 */
#include "libvsp/reader.h"

#include "libvsp/error.h"

#include <inttypes.h>

enum { SEARCH_BYTES = 16384 };

/* Move to the next whole chunk header after the present offset, or to the end of the file. */
static enum vsp_status search(struct vsp_reader *reader, struct vsp_error *error)
{
	uint8_t window[SEARCH_BYTES + FRAME_MAX_BYTES];
	struct frame frame;

	for (uint64_t base = reader->offset + 1; base < reader->size; base += SEARCH_BYTES) {
		size_t size = reader_available(reader, base, sizeof(window));
		enum vsp_status status = reader_read(reader, base, window, size, error);

		if (status)
			return status;
		for (size_t i = 0; i < size && i < SEARCH_BYTES; i++) {
			if (window[i] == (uint8_t)CHUNK_SYNC[0] &&
			    !frame_decode(&frame, &reader->header, window + i, size - i)) {
				reader->offset = base + i;
				return VSP_OK;
			}
		}
	}
	reader->offset = reader->size;
	return VSP_OK;
}

static enum vsp_status cut_short(struct vsp_reader *reader, struct vsp_error *error)
{
	reader->done = true;
	if (reader->offset == reader->size)
		return fail(error, VSP_TRUNCATED, reader->offset, "end",
			    "the file is unfinished: it was truncated, or its recording is still "
			    "running or was killed");
	return fail(error, VSP_TRUNCATED, reader->offset, "end",
		    "the file is truncated: its last %" PRIu64 " bytes are only part of a chunk",
		    reader->size - reader->offset);
}

static enum vsp_status pass_damage(struct vsp_reader *reader, enum vsp_status seen,
				   struct vsp_error *error)
{
	uint64_t offset = reader->offset;
	enum vsp_status status = search(reader, error);

	if (status)
		return status;
	if (seen == VSP_TRUNCATED && reader->offset == reader->size) {
		reader->offset = offset;
		return cut_short(reader, error);
	}
	reader->after_damage = true;
	return fail_rule(error, offset, "chunk-crc", "%" PRIu64 " bytes are damaged",
			 reader->offset - offset);
}

/* A gap is reported on its own, and the chunk after it is read again by the next call. */
static enum vsp_status check_sequence(struct vsp_reader *reader, const struct vsp_chunk *chunk,
				      struct vsp_error *error)
{
	uint64_t expected = reader->sequence;
	bool explained = reader->after_damage;

	if (chunk->sequence < expected) {
		reader->offset += chunk->size;
		return fail_rule(error, chunk->offset, "sequence",
				 "chunk %" PRIu64 " is repeated or out of order", chunk->sequence);
	}
	reader->after_damage = false;
	reader->sequence = chunk->sequence;
	if (chunk->sequence > expected && !explained)
		return fail_rule(error, chunk->offset, "sequence",
				 "chunks %" PRIu64 " to %" PRIu64 " are missing", expected,
				 chunk->sequence - 1);
	reader->sequence++;
	reader->offset += chunk->size;
	return VSP_OK;
}

static enum vsp_status interpret(struct vsp_reader *reader, const struct frame *frame,
				 struct vsp_chunk *chunk, struct vsp_error *error)
{
	if (frame->payload_bytes > LIMIT_PAYLOAD_BYTES)
		return fail_limit(error, chunk->offset, "a chunk's size is over the limit");
	if (frame->type >= VSP_CHUNK_RECORDS && frame->type <= VSP_CHUNK_END) {
		reader->ended = frame->type == VSP_CHUNK_END;
		return summary_decode(frame, chunk, error);
	}
	if (frame->flags & VSP_CHUNK_CRITICAL)
		return fail(error, VSP_UNSUPPORTED, chunk->offset, "critical",
			    "the file has a chunk of type %u, which needs a newer reader; "
			    "use a newer vsperf",
			    frame->type);
	return VSP_OK;
}

enum vsp_status vsp_reader_next(struct vsp_reader *reader, struct vsp_chunk *chunk,
				struct vsp_error *error)
{
	uint8_t bytes[FRAME_MAX_BYTES];
	enum vsp_status status;
	struct frame frame;
	size_t size;

	if (!reader->offset) {
		reader->offset = FILE_HEADER_BYTES;
		if (reader->repaired_byte >= 0)
			return fail_rule(error, (uint64_t)reader->repaired_byte,
					 reader->repaired_byte < FILE_MAGIC_BYTES ? "magic" :
										    "header-crc",
					 "a byte of the file's header is damaged");
	}
	size = reader_available(reader, reader->offset, sizeof(bytes));
	if (reader->done || (reader->ended && !size))
		return VSP_END;
	if (reader->ended) {
		reader->done = true;
		return fail_rule(error, reader->offset, "end",
				 "%" PRIu64 " bytes follow the end of the trace",
				 reader->size - reader->offset);
	}
	if (!size)
		return cut_short(reader, error);

	status = reader_read(reader, reader->offset, bytes, size, error);
	if (status)
		return status;
	status = frame_decode(&frame, &reader->header, bytes, size);
	if (status)
		return pass_damage(reader, status, error);

	*chunk = (struct vsp_chunk){
		.offset = reader->offset,
		.size = (uint64_t)CHUNK_HEADER_BYTES + frame.summary_bytes + frame.payload_bytes,
		.sequence = frame.sequence,
		.type = frame.type,
		.flags = frame.flags,
	};
	if (chunk->size > reader->size - reader->offset)
		return pass_damage(reader, VSP_TRUNCATED, error);
	status = check_sequence(reader, chunk, error);
	return status ? status : interpret(reader, &frame, chunk, error);
}
