/* A process's CPU time and peak memory, and the program of one that has not joined. */
#ifndef COLLECTOR_MONITOR_TASKS_USAGE_H
#define COLLECTOR_MONITOR_TASKS_USAGE_H

#include "collector/monitor/tasks/tasks.h"

void usage_read(struct process *process);
/* Before an exec, at which the kernel starts afresh. Not for a fork's copy of its parent. */
void usage_keep_peak(struct process *process);
/* Look now and then, since one that is killed or has no runtime says nothing as it ends. */
void usage_tend(struct process *process, uint64_t now_ns);

#endif
