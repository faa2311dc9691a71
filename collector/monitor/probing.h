/* Which modules get binary probes, and the making of their plans. */
#ifndef MONITOR_PROBING_H
#define MONITOR_PROBING_H

#include "collector/monitor/session.h"

/*
 * Where in the arena the plan for one of a process's modules is, or 0 if it gets no probes. A plan
 * is made once, and serves every process.
 */
uint32_t probing_plan(struct session *session, const struct process *process, uint32_t number);

#endif
