/* The file header, chunk headers and chunk summaries, in both directions. */
#include "libvsp/format.h"

#include "libvsp/block.h"
#include "libvsp/error.h"
#include "libvsp/vsps.h"

#include <string.h>

void header_encode(const struct vsp_header *header, uint8_t bytes[FILE_HEADER_BYTES])
{
	memset(bytes, 0, FILE_HEADER_BYTES);
	memcpy(bytes, FILE_MAGIC, FILE_MAGIC_BYTES);
	store_le(bytes + 8, header->version ? header->version : FORMAT_VERSION, 2);
	store_le(bytes + 10, FORMAT_VERSION, 2);
	store_le(bytes + 12, header->content, 4);
	memcpy(bytes + 16, header->session_id, 16);
	memcpy(bytes + 32, header->boot_id, 16);
	store_le(bytes + 48, header->origin_ns, 8);
	store_le(bytes + 60, checksum(0, bytes, 60), 4);
}

static bool header_is_sound(const uint8_t *bytes)
{
	return !memcmp(bytes, FILE_MAGIC, FILE_MAGIC_BYTES) &&
	       checksum_holds(load_le(bytes + 60, 4), checksum(0, bytes, 60));
}

/* Over so few bytes, no two such changes give one CRC. */
int header_repair(uint8_t bytes[FILE_HEADER_BYTES])
{
	if (header_is_sound(bytes))
		return -1;
	for (int at = 0; at < FILE_HEADER_BYTES; at++) {
		uint8_t found = bytes[at];

		while (++bytes[at] != found)
			if (header_is_sound(bytes))
				return at;
	}
	return -1;
}

static const char *describe_foreign(const uint8_t *bytes, size_t size)
{
	static const struct {
		const char *magic, *description;
	} known[] = {
		{ "MIKE", "this is Microsoft's own .vsp, which is another format; "
			  "only files recorded by vsperf or vsperfcmd on Linux can be read" },
		{ "PK\3\4", "this is a ZIP archive, such as Microsoft's .vspx, which is another "
			    "format; only files recorded by vsperf or vsperfcmd can be read" },
		{ "\177ELF", "this is a program, not a trace; record it with vsperf first" },
		{ "vsp ", "this is a trace in text form; convert it with vsptool assemble" },
		{ "vsp\n", "this is a trace in text form; convert it with vsptool assemble" },
		{ "\x1f\x8b", "this is a gzip file; unpack it first" },
		{ "\x89VSP", "this .vsp was changed in transit, as if it were text" },
	};

	for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
		size_t length = strlen(known[i].magic);

		if (size >= length && !memcmp(bytes, known[i].magic, length))
			return known[i].description;
	}
	return "not a .vsp file";
}

enum vsp_status header_decode(struct vsp_header *header, const uint8_t *bytes, size_t size,
			      struct vsp_error *error)
{
	if (!size)
		return fail(error, VSP_NOT_VSP, 0, "magic", "the file is empty");
	if (memcmp(bytes, FILE_MAGIC, size < FILE_MAGIC_BYTES ? size : FILE_MAGIC_BYTES) != 0)
		return fail(error, VSP_NOT_VSP, 0, "magic", "%s", describe_foreign(bytes, size));
	if (size < FILE_HEADER_BYTES)
		return fail(error, VSP_TRUNCATED, size, "end",
			    "the file is truncated within its header, so it holds no data");
	if (!header_is_sound(bytes))
		return fail_rule(error, 0, "header-crc", "the file's header is damaged");
	if (load_le(bytes + 10, 2) > FORMAT_VERSION)
		return fail(error, VSP_UNSUPPORTED, 10, "version",
			    "the file needs a reader of format version %u, and this one reads "
			    "up to %u; use a newer vsperf",
			    (unsigned)load_le(bytes + 10, 2), FORMAT_VERSION);

	if (load_le(bytes + 12, 4) > CONTENT_VSPS)
		return fail(error, VSP_UNSUPPORTED, 12, "version",
			    "this file is neither a trace nor a summary, and needs a newer vsperf");

	*header = (struct vsp_header){
		.version = (uint32_t)load_le(bytes + 8, 2),
		.content = (uint32_t)load_le(bytes + 12, 4),
		.origin_ns = load_le(bytes + 48, 8),
	};
	memcpy(header->session_id, bytes + 16, 16);
	memcpy(header->boot_id, bytes + 32, 16);
	return VSP_OK;
}

/* The session id is mixed in so that a chunk of another file, or in a mark, is never taken up. */
static uint32_t frame_checksum(const struct vsp_header *header, const uint8_t *bytes,
			       size_t summary_bytes)
{
	uint32_t crc = checksum(0, header->session_id, sizeof(header->session_id));

	return checksum(checksum(crc, bytes, 28), bytes + CHUNK_HEADER_BYTES, summary_bytes);
}

size_t frame_encode(const struct frame *frame, const struct vsp_header *header,
		    uint8_t bytes[FRAME_MAX_BYTES])
{
	memcpy(bytes, CHUNK_SYNC, CHUNK_SYNC_BYTES);
	store_le(bytes + 4, frame->type, 2);
	store_le(bytes + 6, frame->flags, 2);
	store_le(bytes + 8, frame->sequence, 8);
	store_le(bytes + 16, frame->summary_bytes, 4);
	store_le(bytes + 20, frame->payload_bytes, 4);
	store_le(bytes + 24, frame->payload_crc, 4);
	memcpy(bytes + CHUNK_HEADER_BYTES, frame->summary, frame->summary_bytes);
	store_le(bytes + 28, frame_checksum(header, bytes, frame->summary_bytes), 4);
	return CHUNK_HEADER_BYTES + frame->summary_bytes;
}

enum vsp_status frame_decode(struct frame *frame, const struct vsp_header *header,
			     const uint8_t *bytes, size_t size)
{
	if (memcmp(bytes, CHUNK_SYNC, size < CHUNK_SYNC_BYTES ? size : CHUNK_SYNC_BYTES) != 0)
		return VSP_CORRUPT;
	if (size < CHUNK_HEADER_BYTES)
		return VSP_TRUNCATED;
	frame->summary_bytes = (uint32_t)load_le(bytes + 16, 4);
	if (frame->summary_bytes > LIMIT_SUMMARY_BYTES)
		return VSP_CORRUPT;
	if (frame->summary_bytes > size - CHUNK_HEADER_BYTES)
		return VSP_TRUNCATED;
	if (!checksum_holds(load_le(bytes + 28, 4),
			    frame_checksum(header, bytes, frame->summary_bytes)))
		return VSP_CORRUPT;
	frame->type = (uint16_t)load_le(bytes + 4, 2);
	frame->flags = (uint16_t)load_le(bytes + 6, 2);
	frame->sequence = load_le(bytes + 8, 8);
	frame->payload_bytes = (uint32_t)load_le(bytes + 20, 4);
	frame->payload_crc = (uint32_t)load_le(bytes + 24, 4);
	memcpy(frame->summary, bytes + CHUNK_HEADER_BYTES, frame->summary_bytes);
	return VSP_OK;
}

/* An event chunk's summary has all of these; a list's has the first two. */
enum { ORDINAL, COUNT, THREAD, START, DURATION, CALLS, CPU, DEPTH, KEY, EVENT_FIELDS };

static int summary_fields(uint32_t type)
{
	return type == VSP_CHUNK_EVENTS ? EVENT_FIELDS : THREAD;
}

void summary_encode(struct frame *frame, const struct vsp_chunk *chunk)
{
	const uint64_t fields[EVENT_FIELDS] = {
		[ORDINAL] = chunk->ordinal,
		[COUNT] = chunk->count,
		[THREAD] = chunk->thread,
		[START] = chunk->start_ns,
		[DURATION] = chunk->end_ns - chunk->start_ns,
		[CALLS] = chunk->calls,
		[CPU] = chunk->cpu_ns,
		[DEPTH] = chunk->depth,
		[KEY] = chunk->key,
	};
	uint8_t *at = frame->summary;

	if (frame->type == VSP_CHUNK_END) {
		store_le(at, chunk->ordinal, 8);
		store_le(at + 8, chunk->end_ns, 8);
		at += END_SUMMARY_BYTES;
	} else {
		for (int i = 0; i < summary_fields(frame->type); i++)
			at = store_varint(at, fields[i]);
	}
	frame->summary_bytes = (uint32_t)(at - frame->summary);
}

static enum vsp_status end_decode(const struct frame *frame, struct vsp_chunk *chunk,
				  struct vsp_error *error)
{
	if (frame->summary_bytes != END_SUMMARY_BYTES || frame->payload_bytes)
		return fail_rule(error, chunk->offset, "summary",
				 "the end chunk has the wrong size");
	chunk->ordinal = load_le(frame->summary, 8);
	chunk->end_ns = load_le(frame->summary + 8, 8);
	if (chunk->end_ns > LIMIT_TIME_NS)
		return fail_limit(error, chunk->offset, "the session's length is over the limit");
	return VSP_OK;
}

enum vsp_status summary_decode(const struct frame *frame, struct vsp_chunk *chunk,
			       struct vsp_error *error)
{
	struct cursor cursor = { frame->summary, frame->summary_bytes, 0 };
	uint64_t fields[EVENT_FIELDS] = { 0 };

	if (frame->type == VSP_CHUNK_END)
		return end_decode(frame, chunk, error);
	for (int i = 0; i < summary_fields(frame->type); i++)
		if (!cursor_varint(&cursor, &fields[i]))
			return fail_rule(error, chunk->offset, "summary",
					 "a chunk's summary is incomplete");
	if (fields[COUNT] > LIMIT_CHUNK_COUNT || fields[THREAD] > LIMIT_ID ||
	    fields[DEPTH] > LIMIT_DEPTH || fields[START] > LIMIT_TIME_NS ||
	    fields[DURATION] > LIMIT_TIME_NS - fields[START] || fields[ORDINAL] > INT64_MAX)
		return fail_limit(error, chunk->offset,
				  "a chunk's count, thread, depth or time is over the limit");
	if (frame->type != VSP_CHUNK_EVENTS && fields[COUNT] > frame->payload_bytes)
		return fail_limit(error, chunk->offset,
				  "a chunk's count is over the limit for its size");
	if (fields[KEY] > 1 || fields[CALLS] > fields[COUNT] || fields[CPU] > fields[DURATION] ||
	    (frame->type == VSP_CHUNK_EVENTS && !fields[THREAD]))
		return fail_rule(error, chunk->offset, "summary",
				 "a chunk's summary contradicts itself");
	chunk->ordinal = fields[ORDINAL];
	chunk->count = fields[COUNT];
	chunk->thread = (uint32_t)fields[THREAD];
	chunk->start_ns = fields[START];
	chunk->end_ns = fields[START] + fields[DURATION];
	chunk->calls = fields[CALLS];
	chunk->cpu_ns = fields[CPU];
	chunk->depth = (uint32_t)fields[DEPTH];
	chunk->key = (uint32_t)fields[KEY];
	return VSP_OK;
}

void index_entry_encode(struct buffer *out, uint64_t offset, const struct frame *frame)
{
	buffer_varint(out, offset);
	buffer_varint(out, frame->summary_bytes);
	buffer_append(out, frame->summary, frame->summary_bytes);
}
