/*
 * Follows a program that is started into the session, or says why not. This is done at the system
 * call itself, which every way of starting one comes to.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_LAUNCHING_H
#define COLLECTOR_RUNTIME_LINKING_LAUNCHING_H

#pragma GCC visibility push(hidden)

/* Makes the call, with the session's variables. If this returns, the caller makes it as it was. */
void vsperf_follow_exec(long number, const long arguments[5]);

#pragma GCC visibility pop

#endif
