/* Stands in for the functions that start threads and children, while threads sample themselves. */
#ifndef COLLECTOR_RUNTIME_LINKING_THREADS_H
#define COLLECTOR_RUNTIME_LINKING_THREADS_H

#include "collector/runtime/arch/arch.h"

#pragma GCC visibility push(hidden)

/* Up to an entry with no name. */
extern const struct import vsperf_thread_imports[];

#pragma GCC visibility pop

#endif
