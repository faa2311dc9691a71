/* Measures what one source's probes cost, and tells the monitor. */
#ifndef COLLECTOR_RUNTIME_CORE_REHEARSAL_H
#define COLLECTOR_RUNTIME_CORE_REHEARSAL_H

#include "collector/runtime/core/runtime.h"

/* A probe of this id must never reach the monitor. */
enum { REHEARSED_CALLS = 128, PRETEND_ID = FIRST_FUNCTION - 1 };

#define PRETEND_FUNCTION ((void *)16)

/* How to call an empty function that has the source's probes. */
struct rehearsal {
	enum call_source kind;
	void (*volatile enter)(void *, void *);
	void (*volatile exit)(void *, void *); /* NULL if enter makes the whole call */
	void (*make_calls)(void);	       /* all of them, in place of those two */
	uint32_t own_ticks;		       /* what that takes with no probes */
};

#pragma GCC visibility push(hidden)

/* Paused. *used counts the rounds so far in this pause. False if the ring has no room now. */
bool vsperf_rehearse(const struct rehearsal *source, uint64_t *used);

#pragma GCC visibility pop

#endif
