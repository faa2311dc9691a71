/*
 * Tells whether a stopped thread is between a throw and its catch, as while destructors run. It may
 * then be given no return site: an unwinder knows the frame that is to catch by its stack pointer,
 * which a site shifts.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_EXCEPTIONS_H
#define COLLECTOR_MONITOR_ATTACH_EXCEPTIONS_H

#include "collector/monitor/attach/thread_view.h"

/* The view has been unwound. It errs towards true. */
bool exception_may_be_under_way(const struct target *target, const struct thread_view *view);

#endif
