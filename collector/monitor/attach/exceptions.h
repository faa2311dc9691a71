/*
 * An unwinder knows the frame that is to catch an exception by its stack pointer, which a return
 * site shifts. So none may be put in between the throw and the catch, while destructors run.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_EXCEPTIONS_H
#define COLLECTOR_MONITOR_ATTACH_EXCEPTIONS_H

#include "collector/monitor/attach/thread_view.h"

/* The view has been unwound. It errs towards true. */
bool exception_may_be_under_way(const struct target *target, const struct thread_view *view);

#endif
