/* Follows modules as they load and unload. */
#ifndef COLLECTOR_RUNTIME_LINKING_SCAN_H
#define COLLECTOR_RUNTIME_LINKING_SCAN_H

#include <link.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* forget is called whenever a module has gone, and meet, paused, when one has been relocated. */
void vsperf_scan_init(void (*forget)(void),
		      void (*meet)(const struct dl_phdr_info *module, bool is_first_scan));
/* Paused. Imports are redirected only if every module is known to be fully relocated. */
void vsperf_scan_modules(bool redirect);
/* Paused. The same with redirection, while other threads may be loading modules. */
void vsperf_scan_running_modules(void);

/* Once the session is over: withdraw from each module that is still loaded. */
void vsperf_scan_withdraw(void);

#pragma GCC visibility pop

#endif
