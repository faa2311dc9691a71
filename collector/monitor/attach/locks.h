/*
 * Tells whether a thread that is sent into dlopen could wait there for a lock that it holds itself.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_LOCKS_H
#define COLLECTOR_MONITOR_ATTACH_LOCKS_H

#include "collector/monitor/attach/allocators.h"

/* How many of the outermost frames are of the code that has started the thread or the fiber. */
size_t frames_of_start_up(const struct target *target, const struct unwound *unwound);

/* The stack has been unwound to its end. is_idle if the thread waits for something to do. */
bool frames_hold_no_lock(const struct allocators *allocators, const struct unwound *unwound,
			 bool is_idle);

/* A constructor that another thread runs under the loader's lock may need any lock of the
 * program's. */
bool loader_is_busy(const struct target *target);

#endif
