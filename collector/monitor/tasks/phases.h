/*
 * Keeps a sample from standing for time on the other side of a mark. A phase is the time after a
 * thread's marks with one id, and its latest sample stands for it until the next is taken.
 */
#ifndef COLLECTOR_MONITOR_TASKS_PHASES_H
#define COLLECTOR_MONITOR_TASKS_PHASES_H

#include "collector/monitor/tasks/tasks.h"

/* The thread has set its next_marker, in a pause that began at time_ns. */
void phases_pass_mark(struct thread *thread, uint64_t time_ns);
void phases_release(struct phases *phases);

#endif
