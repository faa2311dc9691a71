/* Which modules get binary probes, and the making of their plans. */
#ifndef MONITOR_PROBING_H
#define MONITOR_PROBING_H

#include "collector/monitor/catalog.h"

/*
 * Where in the arena the plan for a module is, or 0 if it gets no probes. is_named: the module is
 * the program that the user named. A plan is made once, and serves every process.
 */
uint32_t probing_plan(struct catalog *catalog, uint32_t number, bool is_named);

#endif
