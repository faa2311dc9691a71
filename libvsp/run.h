/*
 * The monitor's short cut into the writer: a run of events that open and close frames, which is
 * encoded as it is made. Its maker vouches for the ids, and that a frame is open between any two of
 * its events.
 */
#ifndef VSP_RUN_H
#define VSP_RUN_H

#include "libvsp/bytes.h"
#include "libvsp/codes.h"
#include "libvsp/vsp.h"

enum { RUN_STEPS_END = 1 << 14, RUN_CODE_MAX_BYTES = 5, RUN_TIME_MAX_BYTES = 2 };

/* Where the next event goes. */
struct run_cursor {
	uint8_t *codes, *times;
};

struct event_run {
	struct run_cursor from, to;
	uint64_t start_ns, end_ns; /* of the event before it, and of its last */
	uint32_t step_ns;
	uint32_t calls, resumes;
	uint32_t closed;	/* frames that were open before it */
	uint32_t opened;	/* frames that it leaves open */
	const uint32_t *frames; /* their functions, outermost first */
};

/* With no branch, since the two lengths alternate unpredictably. value is below RUN_STEPS_END. */
static inline uint8_t *run_store_short(uint8_t *at, uint32_t value)
{
	uint32_t is_long = value >= 0x80;

	at[0] = (uint8_t)(value | is_long << 7);
	at[1] = (uint8_t)(value >> 7);
	return at + 1 + is_long;
}

static inline void run_add_time(struct run_cursor *cursor, uint32_t steps)
{
	if (__builtin_expect(steps < 0x80, 1))
		*cursor->times++ = (uint8_t)steps;
	else
		cursor->times = run_store_short(cursor->times, steps);
}

/* steps, since the event before, is below RUN_STEPS_END. */
static inline void run_add_exit(struct run_cursor *cursor, uint32_t steps)
{
	*cursor->codes++ = CODE_EXIT;
	run_add_time(cursor, steps);
}

static inline void run_add_entry(struct run_cursor *cursor, uint32_t function, uint32_t steps)
{
	uint32_t code = CODE_RESERVED + function;

	cursor->codes = __builtin_expect(code < RUN_STEPS_END, 1) ?
				run_store_short(cursor->codes, code) :
				store_varint(cursor->codes, code);
	run_add_time(cursor, steps);
}

static inline void run_add_leave(struct run_cursor *cursor, uint32_t steps)
{
	*cursor->codes++ = CODE_LEAVE;
	run_add_time(cursor, steps);
}

static inline void run_add_resume(struct run_cursor *cursor, uint32_t function, uint32_t steps)
{
	*cursor->codes++ = CODE_RESUME;
	cursor->codes = store_varint(cursor->codes, function);
	run_add_time(cursor, steps);
}

enum vsp_status writer_run(struct vsp_writer *writer, uint32_t thread, const struct event_run *run,
			   struct vsp_error *error);

#endif
