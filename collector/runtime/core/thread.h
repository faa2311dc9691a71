/* The pause that every slow path runs in. A thread joins the session in its first. */
#ifndef COLLECTOR_RUNTIME_CORE_THREAD_H
#define COLLECTOR_RUNTIME_CORE_THREAD_H

#include "collector/runtime/core/runtime.h"

struct pause {
	uint64_t signals[2];
	uint64_t begin_ticks, begin_cpu_ns;
	bool in_vfork_child;
};

#pragma GCC visibility push(hidden)

void vsperf_thread_init(void);

/* Block all signals, and give back the mask that the first saved in pause. */
void vsperf_block_signals(struct pause *pause);
void vsperf_unblock_signals(const struct pause *pause);

/* Returns false if this thread cannot record; then do not resume. */
bool vsperf_pause(struct pause *pause);
/* probe is 0, or a probe's kind and function, to be written as of now. */
void vsperf_resume(struct pause *pause, uint64_t probe, uintptr_t stack);
/* Write the probe as vsperf_resume would, but stay paused, so that no signal comes between. */
void vsperf_pause_again(struct pause *pause, uint64_t probe, uintptr_t stack);
/* Until the pause ends, vsperf_pause_put changes the thread's frames, but records no call. */
void vsperf_pause_off(struct pause *pause);
void vsperf_pause_put(uint64_t probe, uintptr_t stack);

/* Paused. The OFF_ bits of the levels that are off for this thread. */
uint32_t vsperf_thread_off(void);
void vsperf_send_signal_stack(void);

#pragma GCC visibility pop

#endif
