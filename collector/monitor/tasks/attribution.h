/* Gives the time that activity.h has gathered of a sampled thread to call stacks. */
#ifndef COLLECTOR_MONITOR_TASKS_ATTRIBUTION_H
#define COLLECTOR_MONITOR_TASKS_ATTRIBUTION_H

#include "collector/monitor/tasks/tasks.h"

/* Write the time that has been gathered. */
void attribution_settle(struct thread *thread, bool ends_in_wait);
/* The thread's running stack is that of a new sample from now on. */
void attribution_renew(struct thread *thread);
/* The thread has been blocked until time_ns, up to which its time is gathered. */
void attribution_end_wait(struct thread *thread, uint64_t time_ns);
/* Make frames a stack of one function, such as [waiting]. */
void attribution_stand_in(struct thread *thread, struct frame_list *frames, enum stand_in which);

#endif
