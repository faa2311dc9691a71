/* The constants, limits and fixed layouts of docs/format.md. */
#ifndef VSP_FORMAT_H
#define VSP_FORMAT_H

#include "libvsp/bytes.h"
#include "libvsp/codes.h"
#include "libvsp/vsp.h"

#define FILE_MAGIC "\x89VSP\r\n\x1a\n"
#define CHUNK_SYNC "\xc3VSC"

enum {
	FORMAT_VERSION = 1,
	FILE_MAGIC_BYTES = 8,
	FILE_HEADER_BYTES = 64,
	CHUNK_SYNC_BYTES = 4,
	CHUNK_HEADER_BYTES = 32,
	END_SUMMARY_BYTES = 16,
};

enum {
	LIMIT_SUMMARY_BYTES = 256,
	LIMIT_PAYLOAD_BYTES = 1 << 27,
	LIMIT_BLOCK_BYTES = 1 << 26,
	LIMIT_TEXT_BYTES = 1 << 20,
	LIMIT_CHUNK_COUNT = 1 << 20,
	LIMIT_DEPTH = 1 << 24,
	LIMIT_ID = 1 << 24,
	LIMIT_MARKS = 1 << 24,
	LIMIT_INFLATION = 256, /* a chunk's blocks, over its payload */
	LIMIT_TIME_STEP_NS = 1000,
	CHUNK_SPAN_NS = 1000000000,
};

#define LIMIT_TIME_NS (UINT64_C(1) << 60)
/* No rule of the format: it ends the reading of a pipe or a device. */
#define LIMIT_STREAM_BYTES (UINT64_C(16) << 30)

/* A chunk as it stands in the file, before its summary is interpreted. */
struct frame {
	uint16_t type, flags;
	uint64_t sequence;
	uint32_t payload_bytes, payload_crc, summary_bytes;
	uint8_t summary[LIMIT_SUMMARY_BYTES];
};

enum { FRAME_MAX_BYTES = CHUNK_HEADER_BYTES + LIMIT_SUMMARY_BYTES };

void header_encode(const struct vsp_header *header, uint8_t bytes[FILE_HEADER_BYTES]);
/* If changing one byte makes the header sound, do so and return its place. Else -1. */
int header_repair(uint8_t bytes[FILE_HEADER_BYTES]);
enum vsp_status header_decode(struct vsp_header *header, const uint8_t *bytes, size_t size,
			      struct vsp_error *error);

/* Returns the number of bytes written. */
size_t frame_encode(const struct frame *frame, const struct vsp_header *header,
		    uint8_t bytes[FRAME_MAX_BYTES]);
/* VSP_TRUNCATED if the bytes could be the start of a chunk, VSP_CORRUPT if they cannot. */
enum vsp_status frame_decode(struct frame *frame, const struct vsp_header *header,
			     const uint8_t *bytes, size_t size);

/* Convert between a frame's summary and the fields of chunk that depend on its type. */
void summary_encode(struct frame *frame, const struct vsp_chunk *chunk);
enum vsp_status summary_decode(const struct frame *frame, struct vsp_chunk *chunk,
			       struct vsp_error *error);

/* Append the index entry of the event chunk at offset. */
void index_entry_encode(struct buffer *out, uint64_t offset, const struct frame *frame);

#endif
