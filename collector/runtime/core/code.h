/*
 * Makes and changes machine code. A hardened process may not: there the bytes are made ready
 * elsewhere, and a monitor that has attached to it writes them from outside. All are paused.
 */
#ifndef COLLECTOR_RUNTIME_CORE_CODE_H
#define COLLECTOR_RUNTIME_CORE_CODE_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* Where to edit this code, which begins a page: in its place, or in a copy. NULL if nowhere. */
uint8_t *vsperf_code_open(struct mapping code);
/* Whether the edits have taken effect. */
bool vsperf_code_close(struct mapping code, uint8_t *opened, int protection);

/* Make writable memory of the runtime's own, mapped with these further flags, into code. */
bool vsperf_code_seal(struct mapping code, int flags);

/* Around a change of code that the monitor must not meet half done. */
void vsperf_code_begin_changes(void);
void vsperf_code_end_changes(void);

#pragma GCC visibility pop

#endif
