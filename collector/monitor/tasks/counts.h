/* Reads a thread's counters in the arena, and writes what they have gained to the file. */
#ifndef COLLECTOR_MONITOR_TASKS_COUNTS_H
#define COLLECTOR_MONITOR_TASKS_COUNTS_H

#include "collector/monitor/tasks/tasks.h"

void counts_release(struct counts *counts);

/* One call that came through the ring: between two of the file's functions, or under a counter's
 * id. */
void counts_add(struct thread *thread, uint32_t caller, uint32_t function, uint64_t calls);
void counts_add_by_id(struct thread *thread, uint32_t id, uint64_t calls);

/*
 * Write the calls since the last harvest, as of time_ns or as soon after it as the thread's events
 * allow. While collection is off for the thread they are dropped. Returns the time used, or 0.
 */
uint64_t counts_harvest(struct thread *thread, uint64_t time_ns);

#endif
