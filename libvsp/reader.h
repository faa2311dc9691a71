/* What the rest of the library needs of a reader and a decoder beyond vsp.h. */
#ifndef VSP_READER_H
#define VSP_READER_H

#include "libvsp/format.h"

/* Read exactly size bytes. Safe from several threads. */
enum vsp_status reader_read(const struct vsp_reader *reader, uint64_t offset, void *data,
			    size_t size, struct vsp_error *error);

/* The loaded chunk's header, its payload, and the inflated block of a list. */
const struct frame *decoder_frame(const struct vsp_decoder *decoder);
struct vsp_text decoder_payload(const struct vsp_decoder *decoder);
struct vsp_text decoder_list(const struct vsp_decoder *decoder);

#endif
