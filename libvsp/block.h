/* Blocks, the compressed parts of a payload, and the checksum. ISA-L and zlib stay behind this. */
#ifndef VSP_BLOCK_H
#define VSP_BLOCK_H

#include "libvsp/bytes.h"
#include "libvsp/vsp.h"

/* Working memory, allocated at first use. Start from zeroes. */
struct codec {
	void *deflater, *inflater;
};

void codec_release(struct codec *codec);

uint32_t checksum(uint32_t crc, const void *data, size_t size);

/* Append raw to out as a block. Lack of memory shows in out->failed. */
void block_encode(struct codec *codec, struct buffer *out, const struct buffer *raw, bool compress);

/* Replace raw with the block at the cursor. offset is the chunk's, for the error. */
enum vsp_status block_decode(struct codec *codec, struct cursor *cursor, struct buffer *raw,
			     uint64_t offset, struct vsp_error *error);

#endif
