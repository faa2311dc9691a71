/*
 * The monitor works in passes. A pass reads the clock, finds new slots, and applies the logged
 * control changes and the samples in order, each after the events before it. It then drains every
 * ring up to that time, and reads the counters if a mark waits for that.
 */
#ifndef COLLECTOR_MONITOR_PASS_PASS_H
#define COLLECTOR_MONITOR_PASS_PASS_H

#include "collector/monitor/tasks/tasks.h"

void tasks_init(struct tasks *tasks, struct recording *recording);
/* Every process must have been ended. */
void tasks_release(struct tasks *tasks);

void tasks_pass(struct tasks *tasks);

/* Just after a pass: read all threads' counters. Returns a time for a mark that follows their
 * calls. */
uint64_t tasks_harvest(struct tasks *tasks);

#endif
