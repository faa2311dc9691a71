/* Writes samples of threads' stacks to the file. Start from zeroes. */
#ifndef COLLECTOR_MONITOR_SAMPLING_SAMPLES_H
#define COLLECTOR_MONITOR_SAMPLING_SAMPLES_H

#include "collector/monitor/tasks/tasks.h"
#include "collector/monitor/unwind/unwind.h"

/* Room to work in, and what has been seen so far. */
struct samples {
	struct unwound unwound;
	struct frame_list frames;
	uint8_t *blocked_bytes;
	uint64_t truncated;
	uint32_t next_look; /* the thread slot at which the search for blocked threads goes on */
};

void samples_release(struct samples *samples);

/* The thread's ring has been drained up to the sample's time. */
void samples_take(struct samples *samples, struct thread *thread, const struct observation *seen);

/* Read the stacks of some of the threads that have blocked since they were last looked at. */
void samples_find_waits(struct samples *samples, struct tasks *tasks, uint64_t now_ns);

#endif
