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

/* Write the time that has been gathered. */
void activity_settle(struct thread *thread, bool ends_in_wait);

/*
 * The thread has set its next marker, in a pause that began at time_ns. No sample from before the
 * mark may stand for time after it, so the last one from after a mark with the same id does.
 */
void activity_pass_mark(struct thread *thread, uint64_t time_ns);

void activity_release(struct activity *activity);

/* The thread's running stack is that of a new sample from now on. */
void activity_renew(struct thread *thread);

#endif
