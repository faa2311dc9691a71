/*
 * Probes the C library's system calls that start a program or install a seccomp filter. Imports
 * would miss its own calls of them, and those through dlsym. A survey of the library would take too
 * long.
 */
#ifndef COLLECTOR_INSTRUMENT_SYSTEM_CALLS_H
#define COLLECTOR_INSTRUMENT_SYSTEM_CALLS_H

#include "collector/instrument/planner.h"

/* Returns NULL, or a function that could not be probed. */
const char *system_calls_plan(struct planner *planner, const struct binary *binary);

#endif
