/*
 * Takes the probes out of busy processes while collection stays off for the whole run, and puts
 * them back before it is turned on. Whoever would turn it on waits for that, so no call is missed.
 *
 * These wait on the session's loop, so none may be called from one of its callbacks.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_DORMANCY_H
#define COLLECTOR_MONITOR_ATTACH_DORMANCY_H

#include "collector/monitor/attach/target.h"

/* Between passes. Also patches the children that were forked before their parent was. */
void dormancy_tend(struct attacher *attacher);
void dormancy_wake(struct attacher *attacher);
/* The recording is about to stop. A counter does not look whether it has, unless it was attached.
 */
void dormancy_take_counters_out(struct attacher *attacher);

#endif
