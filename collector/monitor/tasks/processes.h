/* A process's life, as the monitor sees it. One process keeps its slot and its id over exec. */
#ifndef COLLECTOR_MONITOR_TASKS_PROCESSES_H
#define COLLECTOR_MONITOR_TASKS_PROCESSES_H

#include "collector/monitor/tasks/process_table.h"

/* Find the processes that have taken a slot since the last call. */
void processes_discover(struct tasks *tasks);
/* End those that are gone and have no thread left. */
void processes_reap(struct tasks *tasks, uint64_t until_ticks);
void processes_end_all(struct tasks *tasks);
/* Frees it and its slot, which it must no longer use unless the recording has stopped. */
void process_end(struct tasks *tasks, struct process *process);
/* Whether a shutdown has any to wait for. Attached ones are let go of instead. */
bool processes_are_awaited(const struct tasks *tasks);
/* Drop the open frames of functions whose hooks have been excluded since they were entered. */
void processes_forget_excluded(struct tasks *tasks);

/* Perf events have seen a thread start a process. Returns the child, or NULL if the arena is full.
 */
struct process *process_started(struct process *parent, struct thread *starter, uint32_t pid,
				uint64_t time_ns);
/* And a process begin another program, whose path may not be known yet. */
void process_execs(struct process *process, uint64_t time_ns);
void process_set_path(struct process *process, const char *path);

/* Whether the session has a process of this id, or has had one since that time. */
bool process_is_known(const struct tasks *tasks, uint32_t pid, uint64_t time_ns);

/* These three return NULL if the arena is full. process_attach sets is_in_hand. */
struct process *process_attach(struct tasks *tasks, uint32_t pid);
struct process *process_join(struct tasks *tasks, uint32_t pid);
struct process *process_launch(struct tasks *tasks, uint32_t pid, const char *path,
			       const char *command);

/* These take the messages of the same names. process_loads returns the module's number. */
uint32_t process_loads(struct thread *thread, const struct message_module *loaded,
		       const char *path);
void process_fork(struct thread *parent, const struct message_fork *fork);

#endif
