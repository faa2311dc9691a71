/* What the assembler needs of a writer beyond vsp.h. */
#ifndef VSP_WRITER_H
#define VSP_WRITER_H

#include "libvsp/format.h"

/* Write a chunk of a type that this version does not know. */
enum vsp_status writer_foreign_chunk(struct vsp_writer *writer, struct frame *frame,
				     struct vsp_text payload, struct vsp_error *error);

#endif
