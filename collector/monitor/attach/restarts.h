/*
 * Lets a signal that comes while a blocked thread is stopped fail its system call, as it would have
 * without the stop. Where the monitor has set the call up anew, the handler would else run first,
 * and the thread would then block with the signal spent.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_RESTARTS_H
#define COLLECTOR_MONITOR_ATTACH_RESTARTS_H

#include "collector/monitor/attach/tracee.h"

/*
 * For a thread that is about to be let go. taken has a bit for each of the process's signals that
 * an earlier thread will take; start from 0.
 */
void restart_before_signals(struct tracee *tracee, uint64_t *taken);

#endif
