/* Works out what a seccomp filter would do to a system call, whatever its arguments. */
#ifndef COLLECTOR_RUNTIME_CORE_FILTER_H
#define COLLECTOR_RUNTIME_CORE_FILTER_H

#include "collector/machine/machine.h"

#include <linux/filter.h>

#pragma GCC visibility push(hidden)

/* Set the bit of each call that the filter never allows, or may do worse to than make it fail. */
void vsperf_filter_judge(const struct sock_fprog *filter, uint64_t forbidden[GUARDED_CALLS / 64]);

#pragma GCC visibility pop

#endif
