/*
 * Samples a thread's stack on a timer of its own CPU time, where the monitor has no perf events.
 * These do nothing unless the session asks for that.
 *
 * The signal is the one that glibc keeps for pthread_cancel, which a program can neither block,
 * wait for nor handle. The kernel raises it only on the way back to the program's code, so it
 * interrupts no system call but one that the monitor has stopped, and that is made again. Its
 * handler runs on a signal stack, since a fiber's may have no room.
 */
#ifndef COLLECTOR_RUNTIME_CORE_TIMER_H
#define COLLECTOR_RUNTIME_CORE_TIMER_H

#include "collector/runtime/core/runtime.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

/* Paused, as the thread begins and ends. */
void vsperf_timer_start(void);
void vsperf_timer_stop(void);
/* A borrowed thread goes back into its system call, which a sample that is due would interrupt. */
void vsperf_timer_rewind(void);
/* Those of all the process's threads, once it has left the session. */
void vsperf_timers_delete(void);
/* Undo what mlockall has done to the signal stack that this thread was given. */
void vsperf_timer_unlock(void);

/* Keep samples away while the program changes the thread's signal stack. */
bool vsperf_timer_hold(void);
void vsperf_timer_let_go(bool was_held);
/* Paused. The program has changed the thread's signal stack. */
void vsperf_timer_check_stack(void);
/* Make what sigaltstack has returned look as it would without our stack. */
void vsperf_timer_hide_stack(stack_t *old);

/* Take the signal back, after pthread_cancel has put glibc's handler in place of ours. */
void vsperf_timer_take_signal(void);

#pragma GCC visibility pop

#endif
