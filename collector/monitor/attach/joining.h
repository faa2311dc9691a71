/* Brings a running process into the session, with its runtime and its stubs but no patches yet. */
#ifndef COLLECTOR_MONITOR_ATTACH_JOINING_H
#define COLLECTOR_MONITOR_ATTACH_JOINING_H

#include "collector/monitor/attach/target.h"

/* All that is slow, or that may turn the process down, and that does not change it. */
bool joining_check(struct target *target, struct attach_request *request);
bool joining_join(struct target *target, struct attach_request *request);

#endif
