/* Raw DEFLATE and CRC-32: from ISA-L where it is present and speed counts, and else from zlib. */
#include "libvsp/block.h"

#include "libvsp/error.h"
#include "libvsp/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { CODEC_STORED, CODEC_DEFLATE };

enum {
	/* Below this, setting up the compressor costs more than the bytes are worth. */
	COMPRESS_MIN_BYTES = 256,
	THOROUGH_LEVEL = 6,
};

/* Whatever deflates returns 0 if the result does not fit in capacity, or memory is short. */
static size_t zlib_deflate(struct codec *codec, const struct buffer *raw, uint8_t *out,
			   size_t capacity, int level, int strategy)
{
	z_stream *stream = codec->zlib_deflater;

	if (!stream) {
		stream = calloc(1, sizeof(*stream));
		if (!stream || deflateInit2(stream, level, Z_DEFLATED, -MAX_WBITS, 8, strategy)) {
			free(stream);
			return 0;
		}
		codec->zlib_deflater = stream;
	}
	deflateReset(stream);
	stream->next_out = out;
	stream->avail_out = (uInt)capacity;
	stream->avail_in = 0;
	if (deflateParams(stream, level, strategy))
		return 0;
	stream->next_in = raw->data;
	stream->avail_in = (uInt)raw->size;
	return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}

/* Calls repeat, but times are mostly noise, in which looking for matches does harm. */
static size_t deflate_thoroughly(struct codec *codec, const struct buffer *raw, uint8_t *out,
				 size_t capacity)
{
	size_t plain = zlib_deflate(codec, raw, out, capacity, THOROUGH_LEVEL, Z_HUFFMAN_ONLY);
	size_t matched =
		zlib_deflate(codec, raw, out, plain ? plain : capacity, THOROUGH_LEVEL, Z_FILTERED);

	if (matched || !plain)
		return matched;
	return zlib_deflate(codec, raw, out, capacity, THOROUGH_LEVEL, Z_HUFFMAN_ONLY);
}

/* Each back end's inflate_into must use all of its input and fill all of its output. */
#ifdef HAVE_ISAL

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

struct deflater {
	struct isal_zstream stream;
	uint8_t work[ISAL_DEF_LVL1_DEFAULT];
};

uint32_t checksum(uint32_t crc, const void *data, size_t size)
{
	return size ? crc32_gzip_refl(crc, data, size) : crc;
}

static size_t deflate_into(struct codec *codec, const struct buffer *raw, uint8_t *out,
			   size_t capacity)
{
	struct deflater *deflater;

	if (!codec->quick)
		codec->quick = calloc(1, sizeof(*deflater));
	deflater = codec->quick;
	if (!deflater)
		return 0;
	isal_deflate_stateless_init(&deflater->stream);
	deflater->stream.level = 1;
	deflater->stream.level_buf = deflater->work;
	deflater->stream.level_buf_size = sizeof(deflater->work);
	deflater->stream.end_of_stream = 1;
	deflater->stream.next_in = raw->data;
	deflater->stream.avail_in = (uint32_t)raw->size;
	deflater->stream.next_out = out;
	deflater->stream.avail_out = (uint32_t)capacity;
	if (isal_deflate_stateless(&deflater->stream) != COMP_OK)
		return 0;
	return deflater->stream.total_out;
}

/* The state is large, and a call trace has a decoder for each thread, so it is not kept. */
static enum vsp_status inflate_into(struct codec *codec, const struct cursor *in, uint8_t *out,
				    size_t size)
{
	struct inflate_state *state = malloc(sizeof(*state));
	bool whole;

	(void)codec;
	if (!state)
		return VSP_NO_MEMORY;
	isal_inflate_init(state);
	state->next_in = (uint8_t *)in->data;
	state->avail_in = (uint32_t)in->size;
	state->next_out = out;
	state->avail_out = (uint32_t)size;
	whole = isal_inflate_stateless(state) == ISAL_DECOMP_OK && !state->avail_in &&
		!state->avail_out;
	free(state);
	return whole ? VSP_OK : VSP_CORRUPT;
}

#else

uint32_t checksum(uint32_t crc, const void *data, size_t size)
{
	return size ? (uint32_t)crc32_z(crc, data, size) : crc;
}

static size_t deflate_into(struct codec *codec, const struct buffer *raw, uint8_t *out,
			   size_t capacity)
{
	return zlib_deflate(codec, raw, out, capacity, 1, Z_DEFAULT_STRATEGY);
}

static enum vsp_status inflate_into(struct codec *codec, const struct cursor *in, uint8_t *out,
				    size_t size)
{
	z_stream *stream = codec->inflater;
	int result;

	if (!stream) {
		stream = calloc(1, sizeof(*stream));
		if (!stream || inflateInit2(stream, -MAX_WBITS)) {
			free(stream);
			return VSP_NO_MEMORY;
		}
		codec->inflater = stream;
	}
	inflateReset(stream);
	stream->next_in = in->data;
	stream->avail_in = (uInt)in->size;
	stream->next_out = out;
	stream->avail_out = (uInt)size;
	result = inflate(stream, Z_FINISH);
	if (result == Z_MEM_ERROR)
		return VSP_NO_MEMORY;
	return result != Z_STREAM_END || stream->avail_in || stream->avail_out ? VSP_CORRUPT :
										 VSP_OK;
}

#endif

void codec_release(struct codec *codec)
{
	if (codec->zlib_deflater)
		deflateEnd(codec->zlib_deflater);
	if (codec->inflater)
		inflateEnd(codec->inflater);
	free(codec->quick);
	free(codec->zlib_deflater);
	free(codec->inflater);
}

void block_encode(struct codec *codec, struct buffer *out, const struct buffer *raw, bool compress)
{
	enum { HEAD_BYTES = 3 * VARINT_MAX_BYTES };
	size_t stored = 0;
	uint8_t *scratch, *at;

	out->failed |= raw->failed;
	if (!buffer_reserve(out, HEAD_BYTES + raw->size))
		return;
	at = out->data + out->size;
	scratch = at + HEAD_BYTES;
	if (codec->thorough && raw->size > 1)
		stored = deflate_thoroughly(codec, raw, scratch, raw->size - 1);
	else if (compress && raw->size >= COMPRESS_MIN_BYTES)
		stored = deflate_into(codec, raw, scratch, raw->size - 1);
	at = store_varint(at, stored ? CODEC_DEFLATE : CODEC_STORED);
	at = store_varint(at, raw->size);
	at = store_varint(at, stored ? stored : raw->size);
	memmove(at, scratch, stored);
	out->size = at - out->data + stored;
	if (!stored)
		buffer_append(out, raw->data, raw->size);
}

void payload_pad(struct buffer *payload, size_t raw_bytes, size_t items)
{
	size_t least = (raw_bytes + LIMIT_INFLATION - 1) / LIMIT_INFLATION;

	least = least > items ? least : items;
	if (payload->size < least && buffer_reserve(payload, least - payload->size)) {
		memset(payload->data + payload->size, 0, least - payload->size);
		payload->size = least;
	}
}

enum vsp_status block_decode(struct codec *codec, struct payload *payload, struct buffer *raw,
			     struct vsp_error *error)
{
	struct cursor *cursor = &payload->cursor;
	uint64_t offset = payload->offset;
	enum vsp_status status = VSP_OK;
	struct cursor stored;
	uint64_t method, size;

	if (!cursor_varint(cursor, &method) || !cursor_varint(cursor, &size) ||
	    !cursor_sized(cursor, &stored))
		return fail_rule(error, offset, "block", "a block runs past the end of its chunk");
	if (method > CODEC_DEFLATE)
		return fail(error, VSP_UNSUPPORTED, offset, "codec",
			    "the file uses codec %" PRIu64
			    ", which needs a newer reader; use a newer vsperf",
			    method);
	if (size > LIMIT_BLOCK_BYTES)
		return fail_limit(error, offset, "a block of %" PRIu64 " bytes is over the limit",
				  size);
	if (method == CODEC_STORED && size != stored.size)
		return fail_rule(error, offset, "block", "a block's two sizes do not agree");
	payload->inflated_bytes += size;
	if (payload->inflated_bytes > cursor->size * LIMIT_INFLATION)
		return fail_limit(error, offset,
				  "a chunk's inflated size is over the limit of %d times its own",
				  LIMIT_INFLATION);

	raw->size = 0;
	if (!buffer_reserve(raw, size))
		return fail_memory(error);
	if (method == CODEC_STORED)
		memcpy(raw->data, stored.data, size);
	else
		status = inflate_into(codec, &stored, raw->data, size);
	if (status == VSP_NO_MEMORY)
		return fail_memory(error);
	if (status)
		return fail_rule(error, offset, "block", "a block does not inflate to its size");

	raw->size = size;
	return VSP_OK;
}
