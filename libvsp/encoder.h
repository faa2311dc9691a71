/* Turns one thread's events into the columns of its next chunk. */
#ifndef VSP_ENCODER_H
#define VSP_ENCODER_H

#include "libvsp/block.h"
#include "libvsp/run.h"

struct encoder {
	uint32_t subjects_defined; /* any may be named, until its owner sets this */
	struct vsp_chunk chunk; /* the one being filled; end_ns is the time of the latest event */
	struct buffer opening, functions, times;
	uint32_t *stack;
	uint32_t depth, stack_capacity;
	uint32_t step_ns; /* the writer sets it while the chunk is empty */
	uint64_t first_ns, idle_ns, events_since_key;
	uint64_t owed_bytes;  /* the writer's note of what the thread may yet add to the file */
	uint32_t owed_frames; /* and of how many frames that allows for */
};

struct encoder *encoder_new(uint32_t thread, uint64_t time_ns);
void encoder_free(struct encoder *encoder);

/*
 * Take events until they or the chunk's room run out, and set *taken. If fewer than count were
 * taken without an error, the caller writes the chunk out and calls again.
 */
enum vsp_status encoder_add(struct encoder *encoder, const struct vsp_event *events, size_t count,
			    uint32_t functions_defined, size_t *taken, struct vsp_error *error);

/* Unless the run fits, the caller first writes the chunk out. */
bool encoder_fits_run(const struct encoder *encoder, const struct event_run *run);
enum vsp_status encoder_add_run(struct encoder *encoder, const struct event_run *run,
				struct vsp_error *error);

/* Append the payload to out, describe the chunk, and begin the next one. */
void encoder_seal(struct encoder *encoder, struct codec *codec, bool hurry, struct buffer *out,
		  struct vsp_chunk *chunk);

#endif
