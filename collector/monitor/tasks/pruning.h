/* Keeps the tables of pids and tids from growing with every process and thread that has ended. */
#ifndef COLLECTOR_MONITOR_TASKS_PRUNING_H
#define COLLECTOR_MONITOR_TASKS_PRUNING_H

#include "collector/monitor/tasks/tasks.h"

/* Cheap unless a table has grown. */
void tasks_prune(struct tasks *tasks);

#endif
