/*
 * Takes the probes out once the session is over. The monitor may be dead, so the program does this
 * itself while it runs, a module at a time: the one that a thread has entered cannot be unloaded.
 *
 * Imports and the C library's patches stay, since they cost next to nothing, and show the runtime
 * any filter that the program installs later.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_WITHDRAWAL_H
#define COLLECTOR_RUNTIME_LINKING_WITHDRAWAL_H

#include "collector/runtime/linking/module_list.h"

#pragma GCC visibility push(hidden)

/* For struct runtime. Returns whether the stub may go on to count. */
bool vsperf_vet_stub(uintptr_t address);

/* The rest make way for a new session, in this order, with signals blocked. */

/* Withdraw from a module that stays loaded meanwhile. */
void vsperf_module_withdraw(struct module *module);
/* No stub counts after this. False if some probe could still write an old id. */
bool vsperf_modules_retire(void);
/* Empty the list. No thread is in a stub, unless those are to be kept. */
void vsperf_modules_release(bool keeps_stubs);

#pragma GCC visibility pop

#endif
