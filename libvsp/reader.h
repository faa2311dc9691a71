/* What the rest of the library needs of a reader and a decoder beyond vsp.h. */
#ifndef VSP_READER_H
#define VSP_READER_H

#include "libvsp/format.h"

struct vsp_reader {
	int fd; /* -1 when reading from memory */
	const uint8_t *memory;
	uint64_t size;
	struct vsp_header header;
	int repaired_byte; /* of the header, or -1 */

	uint64_t offset, sequence; /* offset is 0 before the first step */
	bool after_damage, ended, done;
};

/* A reader of the same file, at its start. It owns nothing. */
static inline struct vsp_reader reader_rewound(const struct vsp_reader *reader)
{
	return (struct vsp_reader){ reader->fd, reader->memory, reader->size, reader->header,
				    reader->repaired_byte };
}

/* Read exactly size bytes. Safe from several threads. */
enum vsp_status reader_read(const struct vsp_reader *reader, uint64_t offset, void *data,
			    size_t size, struct vsp_error *error);

enum vsp_status reader_read_header(struct vsp_reader *source, struct vsp_error *error);
/* Fill an empty reader from a stream. It gets a descriptor of its own, whatever the outcome. */
enum vsp_status reader_spool(struct vsp_reader *reader, int fd, struct vsp_error *error);

static inline size_t reader_available(const struct vsp_reader *reader, uint64_t offset,
				      size_t wanted)
{
	return reader->size - offset < wanted ? (size_t)(reader->size - offset) : wanted;
}

/* The loaded chunk's header, its payload, and the inflated block of a list. */
const struct frame *decoder_frame(const struct vsp_decoder *decoder);
struct vsp_text decoder_payload(const struct vsp_decoder *decoder);
struct vsp_text decoder_list(const struct vsp_decoder *decoder);
/* Whether a chunk of unknown type is loaded. */
bool decoder_is_foreign(const struct vsp_decoder *decoder);

#endif
