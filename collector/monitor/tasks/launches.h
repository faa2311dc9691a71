/* What a process says of the programs that it starts, and of its own leaving. */
#ifndef COLLECTOR_MONITOR_TASKS_LAUNCHES_H
#define COLLECTOR_MONITOR_TASKS_LAUNCHES_H

#include "collector/monitor/tasks/tasks.h"

/* A child that has not joined yet keeps the session open, and is missed if it never does. */
struct process *process_expect(struct process *parent, uint32_t pid);

/* These take the messages of the same names. */
enum obstacle process_launching(struct thread *thread, const struct message_launching *launching,
				const char *name);
void process_obstacle(struct thread *thread, const struct message_obstacle *obstacle,
		      const char *details);
void process_spawned(struct thread *parent, const struct message_process *child);
void process_leaving(struct thread *thread, const struct message_process *leaving);

#endif
