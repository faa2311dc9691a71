/*
 * The monitor's short cuts for event chunks that it keeps in memory. A payload holds only
 * differences of time and no thread, so it can go into any file as it is.
 */
#ifndef VSP_SEALED_H
#define VSP_SEALED_H

#include "libvsp/vsp.h"

/* What encoder_seal has made. */
struct sealed_chunk {
	struct vsp_chunk summary;
	uint32_t end_depth; /* frames open after its last event */
	const uint8_t *payload;
	size_t payload_bytes;
};

/* As vsp_decoder_load. The decoder needs no reader. */
enum vsp_status decoder_load_sealed(struct vsp_decoder *decoder, const struct sealed_chunk *sealed,
				    struct vsp_error *error);

/*
 * Write the chunk as the thread's next, beginning where that stands. Its maker vouches for the ids
 * and the stack. Only more such chunks may follow it in that thread.
 */
enum vsp_status writer_sealed(struct vsp_writer *writer, uint32_t thread,
			      const struct sealed_chunk *sealed, struct vsp_error *error);

#endif
