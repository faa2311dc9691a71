/* Reads threads' rings, up to a time. */
#ifndef COLLECTOR_MONITOR_DRAIN_RING_H
#define COLLECTOR_MONITOR_DRAIN_RING_H

#include "collector/monitor/tasks/tasks.h"

/* Returns whether the ring was emptied. */
bool thread_drain(struct thread *thread, uint64_t until_ticks);

/* Drain the other threads of this one's process, merged in order of time. For struct tasks. */
void thread_drain_others(void *thread, uint64_t until_ticks);

#endif
