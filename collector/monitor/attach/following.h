/* Has perf events follow a running process, which takes no ptrace and puts nothing into it. */
#ifndef COLLECTOR_MONITOR_ATTACH_FOLLOWING_H
#define COLLECTOR_MONITOR_ATTACH_FOLLOWING_H

#include "collector/monitor/attach/target.h"

bool following_begin(struct target *target);

#endif
