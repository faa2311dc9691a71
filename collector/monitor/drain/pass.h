/*
 * The monitor works in passes. A pass reads the clock, finds new slots, applies the logged control
 * changes in order, each after the events before it, and then drains every ring up to that time.
 */
#ifndef COLLECTOR_MONITOR_DRAIN_PASS_H
#define COLLECTOR_MONITOR_DRAIN_PASS_H

#include "collector/monitor/tasks/tasks.h"

void tasks_init(struct tasks *tasks, struct recording *recording);
/* Every process must have been ended. */
void tasks_release(struct tasks *tasks);

void tasks_pass(struct tasks *tasks);

#endif
