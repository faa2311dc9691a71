/*
 * Holds what the kernel shows of a process against what its runtime has announced, so that code or
 * a child that went unrecorded, for whatever reason, is at least named.
 */
#ifndef COLLECTOR_MONITOR_TASKS_AUDIT_H
#define COLLECTOR_MONITOR_TASKS_AUDIT_H

#include "collector/monitor/tasks/tasks.h"

/* The process waits, just before its exit or exec. */
void audit_leaving(struct thread *thread);
/* Look at running processes, less and less often. */
void audit_those_due(struct tasks *tasks, uint64_t now_ns);
/* Leaves it as new. */
void audit_release(struct audit *findings);

#endif
