/* Takes the cells of a thread's ring, one at a time: probes, and messages. */
#ifndef COLLECTOR_MONITOR_DRAIN_CELLS_H
#define COLLECTOR_MONITOR_DRAIN_CELLS_H

#include "collector/monitor/tasks/tasks.h"

enum cell_result { CELL_TAKEN, CELL_LATER, CELL_INVALID };

/* Each takes the cell at the ring's position and steps past it, unless it is after until_ticks. */
enum cell_result probe_take(struct thread *thread, uint64_t cell, uint64_t until_ticks);
enum cell_result message_take(struct thread *thread, uint64_t cell, uint64_t until_ticks);

/* The same for a message of protocol/measures.h that has no body. */
enum cell_result note_take(struct thread *thread, enum message_type type, uint64_t argument,
			   uint64_t until_ticks);
void values_take(struct thread *thread, enum message_type type, const struct message_values *values,
		 struct cursor strings);

/* Two CPUs' clocks may differ a little, so a time is only false when it is far ahead. */
static inline bool ticks_are_past(const struct recording *recording, uint64_t ticks)
{
	return ticks >= recording->clock->origin_ticks &&
	       ticks <= recording->clock->ticks() + 100 * recording->arena->layout.window_ticks;
}

/* Whether an event must wait for a later drain. */
static inline bool thread_must_wait(struct thread *thread, uint64_t ticks, uint64_t until_ticks)
{
	thread->ring.next_ticks = ticks;
	return ticks > until_ticks;
}

/* Drain the other threads of its process, for when their order matters. */
static inline void thread_catch_up(struct thread *thread, uint64_t until_ticks)
{
	thread->process->tasks->catch_up(thread, until_ticks);
}

#endif
