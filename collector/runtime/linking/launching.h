/*
 * The library functions that start a program. The runtime follows it into the session, or says why
 * not.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_LAUNCHING_H
#define COLLECTOR_RUNTIME_LINKING_LAUNCHING_H

#include "collector/runtime/arch/arch.h"

#pragma GCC visibility push(hidden)

extern const struct import vsperf_launching_imports[];

void vsperf_launching_init(void);
int vsperf_execve(const char *path, char *const *arguments, char *const *environment);

#pragma GCC visibility pop

#endif
