/* Raw DEFLATE and CRC-32, from ISA-L where it is present and from zlib otherwise. */
#include "libvsp/block.h"

#include "libvsp/error.h"
#include "libvsp/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CODEC_STORED, CODEC_DEFLATE };

enum {
	/* Below this, setting up the compressor costs more than the bytes are worth. */
	COMPRESS_MIN_BYTES = 256,
	DEFLATE_MAX_RATIO = 1032,
};

/*
 * Each back end gives deflate_into, which returns 0 if the result does not fit in capacity, and
 * inflate_into, which must use all of its input and fill all of its output.
 */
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

	if (!codec->deflater)
		codec->deflater = calloc(1, sizeof(*deflater));
	deflater = codec->deflater;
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

static enum vsp_status inflate_into(struct codec *codec, const struct cursor *in, uint8_t *out,
				    size_t size)
{
	struct inflate_state *state;

	if (!codec->inflater)
		codec->inflater = calloc(1, sizeof(*state));
	state = codec->inflater;
	if (!state)
		return VSP_NO_MEMORY;
	isal_inflate_init(state);
	state->next_in = (uint8_t *)in->data;
	state->avail_in = (uint32_t)in->size;
	state->next_out = out;
	state->avail_out = (uint32_t)size;
	if (isal_inflate_stateless(state) != ISAL_DECOMP_OK || state->avail_in || state->avail_out)
		return VSP_CORRUPT;
	return VSP_OK;
}

void codec_release(struct codec *codec)
{
	free(codec->deflater);
	free(codec->inflater);
}

#else

#define ZLIB_CONST
#include <zlib.h>

uint32_t checksum(uint32_t crc, const void *data, size_t size)
{
	return size ? (uint32_t)crc32_z(crc, data, size) : crc;
}

static size_t deflate_into(struct codec *codec, const struct buffer *raw, uint8_t *out,
			   size_t capacity)
{
	z_stream *stream = codec->deflater;

	if (!stream) {
		stream = calloc(1, sizeof(*stream));
		if (!stream ||
		    deflateInit2(stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY)) {
			free(stream);
			return 0;
		}
		codec->deflater = stream;
	}
	deflateReset(stream);
	stream->next_in = raw->data;
	stream->avail_in = (uInt)raw->size;
	stream->next_out = out;
	stream->avail_out = (uInt)capacity;
	return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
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

void codec_release(struct codec *codec)
{
	if (codec->deflater)
		deflateEnd(codec->deflater);
	if (codec->inflater)
		inflateEnd(codec->inflater);
	free(codec->deflater);
	free(codec->inflater);
}

#endif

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
	if (compress && raw->size >= COMPRESS_MIN_BYTES)
		stored = deflate_into(codec, raw, scratch, raw->size - 1);
	at = store_varint(at, stored ? CODEC_DEFLATE : CODEC_STORED);
	at = store_varint(at, raw->size);
	at = store_varint(at, stored ? stored : raw->size);
	memmove(at, scratch, stored);
	out->size = at - out->data + stored;
	if (!stored)
		buffer_append(out, raw->data, raw->size);
}

enum vsp_status block_decode(struct codec *codec, struct cursor *cursor, struct buffer *raw,
			     uint64_t offset, struct vsp_error *error)
{
	enum vsp_status status = VSP_OK;
	struct cursor stored;
	uint64_t method, size;

	if (!cursor_varint(cursor, &method) || !cursor_varint(cursor, &size) ||
	    !cursor_sized(cursor, &stored))
		return fail_rule(error, offset, "block", "a block runs past the end of its chunk");
	if (method > CODEC_DEFLATE)
		return fail(error, VSP_UNSUPPORTED, offset, "codec",
			    "codec %" PRIu64 " needs a newer reader", method);
	if (size > LIMIT_BLOCK_BYTES)
		return fail_limit(error, offset, "a block of %" PRIu64 " bytes is over the limit",
				  size);
	if (method == CODEC_STORED ? size != stored.size : size > stored.size * DEFLATE_MAX_RATIO)
		return fail_rule(error, offset, "block", "a block's two sizes do not agree");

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
