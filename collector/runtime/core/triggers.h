/* Starts, stops and marks around the outermost activation of a function. */
#ifndef COLLECTOR_RUNTIME_CORE_TRIGGERS_H
#define COLLECTOR_RUNTIME_CORE_TRIGGERS_H

#include "collector/runtime/core/runtime.h"

/* A managed method's call site. With the second, its probes' addresses say nothing of its calls. */
enum { SITE_ANY = 1, SITE_OFF_STACK };

#pragma GCC visibility push(hidden)

/* Each of these three writes its probe. */

/* An entry or exit of a function that has triggers. call_site is 0 for a binary probe. */
void vsperf_triggers_call(uint64_t cell, uintptr_t stack, uintptr_t call_site,
			  enum probe_path path);
/* While triggers are active: a hidden probe, and any probe that has not fitted the ring. */
void vsperf_triggers_hidden(enum hidden_probe hidden, uintptr_t stack, enum probe_path path);
void vsperf_triggers_probe(uint64_t cell, uintptr_t stack);

/* Paused. Move the ring's window of addresses. False if there is no room for one. */
bool vsperf_triggers_fence(uintptr_t stack);
/* Paused. Stop the levels that newly loaded triggers start. */
void vsperf_triggers_begin(void);
/* Paused. End the thread's activations. */
void vsperf_triggers_end(void);

#pragma GCC visibility pop

#endif
