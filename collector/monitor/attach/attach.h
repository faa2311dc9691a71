/* Attaches to running processes, and to all that descend from them. */
#ifndef COLLECTOR_MONITOR_ATTACH_ATTACH_H
#define COLLECTOR_MONITOR_ATTACH_ATTACH_H

#include "collector/monitor/attach/target.h"

void attacher_init(struct attacher *attacher, struct tasks *tasks);
/* Before the catalog is released. */
void attacher_release(struct attacher *attacher);

/*
 * Writes lines for the user to out. Returns whether any of the processes is recorded now. This
 * waits on the session's loop, so it may not be called from one of its callbacks.
 */
bool attach_all(struct attacher *attacher, const struct ids *pids, FILE *out);

#endif
