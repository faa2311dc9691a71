/*
 * Runs the monitor's stack tracking with no session: threads whose events go to a real file in
 * memory, and come back as text.
 */
#ifndef TESTS_SUPPORT_STACK_RIG_H
#define TESTS_SUPPORT_STACK_RIG_H

#include "collector/monitor/stacks/stacks.h"

/*
 * Function n, from 1 to RIG_FUNCTIONS, is written as the nth letter. It has an id for each source,
 * and one for a part that the compiler has split off.
 */
enum { RIG_FUNCTIONS = 26, RIG_THREADS = 3, RIG_PART = CALL_SOURCES, RIG_STACK_BYTES = 1 << 20 };

struct rig {
	struct session_clock clock;
	struct recorder recorder;
	struct function_entry entries[FIRST_FUNCTION + (RIG_PART + 1) * (RIG_FUNCTIONS + 1)];
	struct function_ids ids;
	struct fibers fibers;
	struct timeline timelines[RIG_THREADS];
	struct thread_stacks threads[RIG_THREADS];
	uint64_t now_ns; /* a tick is a nanosecond */
	int fd;
};

/* Every thread begins with collection on. */
struct rig *rig_new(void);

uint32_t rig_id(int source, char function);
/* The top of a thread's own stack. */
uint64_t rig_stack(int thread);

/* The cell that a probe would write a nanosecond later, with rig_stack_base(address) as its base.
 */
uint64_t rig_cell(struct rig *rig, enum cell_kind kind, uint32_t id, uint64_t address);
uint64_t rig_stack_base(uint64_t address);
/* Apply such a cell the general way. */
void rig_take(struct rig *rig, int thread, uint64_t cell, uint64_t stack_base);
/* Both of those. */
void rig_probe(struct rig *rig, int thread, enum cell_kind kind, uint32_t id, uint64_t address);

/* The shown frames of the thread's current stack, outermost first. Valid until the next call. */
const char *rig_frames(const struct rig *rig, int thread);

/*
 * End the threads, check that the file is valid, and free the rig. Returns one thread's events, for
 * the caller to free: an entry is its function's letter, an exit ")", a resume the capital letter
 * and a leave "]". With times, each is followed by its time.
 */
char *rig_finish(struct rig *rig, int thread, bool with_times);

#endif
