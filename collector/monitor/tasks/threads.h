/* A thread's life, as the monitor sees it. */
#ifndef COLLECTOR_MONITOR_TASKS_THREADS_H
#define COLLECTOR_MONITOR_TASKS_THREADS_H

#include "collector/monitor/tasks/tasks.h"

/* Find the threads that have taken a slot since the last call. */
void threads_discover(struct tasks *tasks);
/* Inspect the threads that have been quiet. With flush, write what they hold to the file. */
void threads_tend(struct tasks *tasks, uint64_t now_ns, bool flush);

/* NULL if the process has no such thread. */
struct thread *thread_by_tid(const struct process *process, uint32_t tid);
/* The same, but one that has taken no slot is given one, as of ticks. NULL if there is no room. */
struct thread *thread_obtain(struct process *process, uint32_t tid, uint64_t ticks);
void thread_rename(struct thread *thread, const char *kernel_name);

void thread_start(struct thread *thread);
/* The same in a trace, for one that has open calls but may never run a probe. */
void thread_start_from_outside(struct thread *thread, uint64_t time_ns);
/* off is the OFF_ bits that hold from this time on. */
void thread_set_off(struct thread *thread, uint32_t off, uint64_t time_ns);
/* Read its CPU time and its name from outside. */
void thread_inspect(struct thread *thread);
void thread_note_name(struct thread *thread);
/* Its ring is read no further. why is NULL if the loss is told otherwise. */
void thread_abandon(struct thread *thread, const char *why);
/* Frees it. */
void thread_end(struct thread *thread, uint64_t time_ns);

#endif
