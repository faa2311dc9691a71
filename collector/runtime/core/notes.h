/* Writes notes, as protocol/measures.h describes them. */
#ifndef COLLECTOR_RUNTIME_CORE_NOTES_H
#define COLLECTOR_RUNTIME_CORE_NOTES_H

#include "collector/runtime/core/probe.h"

/* The runtime's own allocations and locks are not the program's. */
static inline bool notes_are_wanted(uint32_t wants)
{
	return vsperf_runtime.arena.layout.wants & wants && vsperf_runtime.path != PATH_NONE &&
	       !vsperf_thread.paused;
}

#pragma GCC visibility push(hidden)

/* operands has count of them, of which the last is the ticks. */
void vsperf_note(enum message_type type, uintptr_t address, const uint64_t *operands, int count);

#pragma GCC visibility pop

#endif
