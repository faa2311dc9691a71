/* The entry points of each source of calls, under names that a program cannot take over. */
#ifndef COLLECTOR_RUNTIME_HOOKS_H
#define COLLECTOR_RUNTIME_HOOKS_H

#pragma GCC visibility push(hidden)
void vsperf_hook_enter(void *function, void *call_site);
void vsperf_hook_exit(void *function, void *call_site);
void vsperf_token_enter(void *function, void *module);
void vsperf_token_exit(void *function, void *module);
#pragma GCC visibility pop

#endif
