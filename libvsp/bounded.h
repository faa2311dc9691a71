/* What the monitor needs of a writer to keep a file within a size. */
#ifndef VSP_BOUNDED_H
#define VSP_BOUNDED_H

#include "libvsp/vsp.h"

enum {
	/* The most that writer_most_bytes grows by: for an event, beside an escape's bytes; */
	EVENT_MOST_BYTES = 32,
	/* for a frame that is opened; */
	FRAME_MOST_BYTES = 16,
	/* and for each chunk that is begun, with its entry in the index. */
	CHUNK_MOST_BYTES = 256,
};

uint64_t writer_written_bytes(const struct vsp_writer *writer);

/* The largest that the file could be if every thread were closed and ended, and it were finished.
 */
uint64_t writer_closed_bytes(const struct vsp_writer *writer);
/*
 * The same with room for one more write and a squeeze. Each may begin a chunk, which may open with
 * its thread's whole stack.
 */
uint64_t writer_most_bytes(const struct vsp_writer *writer);
/* The most that a record would add. */
uint64_t writer_record_most_bytes(const struct vsp_record *record);

/* Compress all that is held, which brings writer_most_bytes close to the truth. */
enum vsp_status writer_squeeze(struct vsp_writer *writer, struct vsp_error *error);

/* Leave the frames that are open in a thread, if it is defined, at its latest time. */
enum vsp_status writer_leave_frames(struct vsp_writer *writer, uint32_t thread,
				    struct vsp_error *error);

#endif
