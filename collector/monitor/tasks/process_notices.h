/* Tells the user of processes: which are still running, and which could not be recorded. */
#ifndef COLLECTOR_MONITOR_TASKS_PROCESS_NOTICES_H
#define COLLECTOR_MONITOR_TASKS_PROCESS_NOTICES_H

#include "collector/monitor/tasks/tasks.h"

/* "app (pid 12), app (pid 13)", for the first few that are live. The caller frees it. */
char *processes_describe(const struct tasks *tasks);

/* It asked to join, but did not stay for the answer. */
void process_missed(struct tasks *tasks, uint32_t pid);
/* The program that it began with an exec never joined. */
void process_report_lost_exec(struct tasks *tasks, struct process *process);
void process_report_failed_start(const struct process *process);
/* One that stands before the thread's next program is kept until that is missed. */
void process_report_obstacle(struct thread *thread, const struct message_obstacle *obstacle,
			     const char *details);
void next_program_release(struct next_program *program);

#endif
