/*
 * Gives each thread a block of counters in the arena, one for each id, which its stubs add to with
 * no lock. The monitor reads them there, so they outlive the program.
 *
 * A stub finds the block by adding the process's key to the thread's own word. That sum carries
 * only if the word was made for this very key, and then it is the block's address. So one branch
 * tells a stub all that can be wrong: the thread is new (its word is 0), the process is a new child
 * (the kernel has wiped the key), or the blocks have become too small (the key has changed). Each
 * module has a copy of the key within reach of its stubs.
 */
#ifndef COLLECTOR_RUNTIME_CORE_COUNTERS_H
#define COLLECTOR_RUNTIME_CORE_COUNTERS_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* Give the thread a word for the current key. False if this one call cannot be counted. */
bool vsperf_counters_renew(void);

/* Paused. Make every thread take a block with at least so many counters before it counts again. */
void vsperf_counters_need(uint64_t count);

/* Paused. Keep a copy of the key at this address, or stop doing so. False for lack of memory. */
bool vsperf_counters_add_key(_Atomic uint64_t *copy);
void vsperf_counters_drop_key(const _Atomic uint64_t *copy);

/* The rest are for when the session is over, and need signals blocked. */

/* Send every module's stubs to their slow path, until its own copy of the key is restored. */
void vsperf_counters_spoil_keys(void);
void vsperf_counters_restore_key(_Atomic uint64_t *copy);
/* Have no stub count any more, and no thread keep its block. False if the keys have run out. */
bool vsperf_counters_retire(void);

#pragma GCC visibility pop

#endif
