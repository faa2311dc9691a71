/*
 * Lends the process a few variables, which a runtime reads as it starts. They are then taken back,
 * so only a runtime that has made its own copy of the environment still has them.
 */
#ifndef COLLECTOR_RUNTIME_MANAGED_VARIABLES_H
#define COLLECTOR_RUNTIME_MANAGED_VARIABLES_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* The value of a variable, or NULL. prefix is its name and "=". */
const char *vsperf_variable(const char *prefix);

/* Paused. entries are "NAME=value", up to a NULL, and must last. False for lack of memory. */
bool vsperf_variables_lend(const char *const *entries);
/* Nothing happens if none are lent. */
void vsperf_variables_take_back(void);

#pragma GCC visibility pop

#endif
