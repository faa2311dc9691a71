/* Judges threads by where they have been stopped. */
#ifndef COLLECTOR_MONITOR_ATTACH_CHOICE_H
#define COLLECTOR_MONITOR_ATTACH_CHOICE_H

#include "collector/monitor/attach/loan.h"

/*
 * Borrow a thread that holds none of the locks that dlopen takes, waiting until there is one. The
 * loan's target is set. If this fails, there is no loan to end.
 */
bool choice_borrow(struct loan *loan);
/* The same for this one thread, which is to call only what a signal handler might. It sets no
 * problem. */
bool choice_borrow_briefly(struct loan *loan, uint32_t tid);

/* Wait until each thread has been seen outside the runtime and the stubs of an earlier session. */
bool choice_await_quiet(struct target *target, struct attach_request *request);

#endif
