/*
 * Every file with a function that programs call includes this. A static link then takes start.c
 * from the archive too, though only its constructor is wanted.
 */
#ifndef COLLECTOR_RUNTIME_START_H
#define COLLECTOR_RUNTIME_START_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

void vsperf_module_starts(void);

/* For a monitor that attaches. The first is false if another copy of the runtime is in charge. */
bool vsperf_start_late(void);
bool vsperf_join_late(void);

#pragma GCC visibility pop

__attribute__((used)) static void (*const pulls_in_start)(void) = vsperf_module_starts;

#endif
