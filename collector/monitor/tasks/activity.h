/*
 * Accounts for a sampled thread's time: on the CPU, waiting for a core, or blocked. Perf events say
 * exactly when each begins. With a timer, there are only readings of the thread's CPU clock.
 */
#ifndef COLLECTOR_MONITOR_TASKS_ACTIVITY_H
#define COLLECTOR_MONITOR_TASKS_ACTIVITY_H

#include "collector/monitor/tasks/tasks.h"

/* Gather the thread's time up to time_ns, by its state or else by looking at it from outside. */
void activity_advance(struct thread *thread, uint64_t time_ns);
/* With a timer: the same by its CPU clock. is_ready if it has not blocked since the last reading.
 */
void activity_read(struct thread *thread, struct cpu_reading reading, bool is_ready);
void activity_set_state(struct thread *thread, enum run_state state, uint64_t time_ns);

/* Gather the time up to time_ns, and write all that has been gathered. */
void activity_write_until(struct thread *thread, uint64_t time_ns);

#endif
