/* The session's processes, by slot and by pid. One has an id in the file once it is admitted. */
#ifndef COLLECTOR_MONITOR_TASKS_PROCESS_TABLE_H
#define COLLECTOR_MONITOR_TASKS_PROCESS_TABLE_H

#include "collector/monitor/tasks/tasks.h"

/* The process in a slot, which is made if the monitor has not met it yet. */
struct process *process_at(struct tasks *tasks, uint32_t slot);
/* One in a slot that the monitor claims for it. NULL if the arena is full. */
struct process *process_new(struct tasks *tasks, uint32_t pid);
/* Give it an id and a record, watch for its end, and let it go on. */
void process_admit(struct tasks *tasks, struct process *process, uint32_t pid);

struct process *process_by_pid(const struct tasks *tasks, uint32_t pid);
/* The latest process with that pid, even if it is gone. */
struct process *process_observed(const struct tasks *tasks, uint32_t pid);
/* Whether nothing more can come from it after this time. */
bool process_is_over(const struct process *process, uint64_t ticks);

/* Takes over both texts. NULL leaves one as it is. */
void process_set_program(struct process *process, char *path, char *command);
void process_read_program(struct process *process, uint32_t pid);
/* Tell its runtime how far its clock is off. */
void process_set_clock(const struct process *process);
/* Its runtime is told too. */
void process_await_patches(struct process *process, bool awaits);
void process_set_parent(struct process *process, const struct process *parent);
/* status is as wait gives it. */
void process_set_ending(struct process *process, int status);
/* Write its record again. */
void process_put(struct tasks *tasks, struct process *process);

#endif
