/*
 * Applies changes of controls to the threads concerned. A thread that is blocked runs no probe, so
 * it is the time of the change, and not the thread's next event, that ends or begins its recording.
 */
#ifndef COLLECTOR_MONITOR_PASS_CONTROLS_H
#define COLLECTOR_MONITOR_PASS_CONTROLS_H

#include "collector/monitor/tasks/tasks.h"

/* Where the arena's log of changes ends now, going on from a position in it. */
uint64_t controls_log_end(const struct arena *arena, uint64_t position);
/* Apply the logged changes between two positions, each after the events before it. */
void controls_apply_log(struct tasks *tasks, uint64_t position, uint64_t end);

/* Make a change on behalf of a command, just after a pass. False if its owner has ended. */
bool controls_change(struct tasks *tasks, struct control_handle handle, enum control_action action);

#endif
