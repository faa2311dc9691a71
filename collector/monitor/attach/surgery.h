/* Stops a whole process for a moment, to put its probes in or to take them out. */
#ifndef COLLECTOR_MONITOR_ATTACH_SURGERY_H
#define COLLECTOR_MONITOR_ATTACH_SURGERY_H

#include "collector/monitor/attach/patches.h"

/* Probes stay in if collection has been turned on by the time that the process has stopped. */
bool surgery_perform(struct target *target, enum patch_goal goal);

#endif
