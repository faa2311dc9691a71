/* The few instructions that the monitor keeps in a process, for threads that it sends somewhere. */
#ifndef COLLECTOR_MONITOR_ATTACH_TRAMPOLINE_H
#define COLLECTOR_MONITOR_ATTACH_TRAMPOLINE_H

#include "collector/monitor/attach/target.h"

/* The target is prepared. Returns their address, or 0. They stay there for good. */
uint64_t trampoline_place(const struct target *target);

#endif
