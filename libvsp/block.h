/* Blocks, the compressed parts of a payload, and the checksum. ISA-L and zlib stay behind this. */
#ifndef VSP_BLOCK_H
#define VSP_BLOCK_H

#include "libvsp/bytes.h"
#include "libvsp/vsp.h"

/* Working memory, allocated at first use. Start from zeroes. */
struct codec {
	void *quick, *zlib_deflater, *inflater;
	bool thorough;
};

void codec_release(struct codec *codec);

uint32_t checksum(uint32_t crc, const void *data, size_t size);

static inline bool checksum_holds(uint64_t stored, uint32_t computed)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	/* A fuzzer would otherwise get no further than the checksums. */
	computed = (uint32_t)stored;
#endif
	return stored == computed;
}

/* Append raw to out as a block. Lack of memory shows in out->failed. */
void block_encode(struct codec *codec, struct buffer *out, const struct buffer *raw, bool compress);

/* Lengthen a payload until the limits allow it blocks of raw_bytes in all, and so many items. */
void payload_pad(struct buffer *payload, size_t raw_bytes, size_t items);

/* A payload that is being read. */
struct payload {
	struct cursor cursor;
	uint64_t offset;	 /* of its chunk, for errors */
	uint64_t inflated_bytes; /* so far */
};

/* Replace raw with the payload's next block. */
enum vsp_status block_decode(struct codec *codec, struct payload *payload, struct buffer *raw,
			     struct vsp_error *error);

#endif
