/*
 * The buffer into which a thread's timer signal copies its stack, where perf events are denied. It
 * is a ring of words. The thread moves the head once a sample is whole, and drops one that has no
 * room.
 */
#ifndef COLLECTOR_PROTOCOL_SAMPLES_H
#define COLLECTOR_PROTOCOL_SAMPLES_H

#include "collector/machine/machine.h"

#include <stdatomic.h>

enum { SAMPLE_STACK_WORDS = 1 << 13, SAMPLE_BUFFER_WORDS = 1 << 16 };

/* Followed by the stack's words, from the stack pointer up. */
struct timer_sample {
	uint64_t stack_words, ticks, cpu_ns;
	uint64_t was_preempted; /* the thread has not blocked since the sample before */
	uint64_t registers[MACHINE_REGISTERS];
};

enum { SAMPLE_HEAD_WORDS = sizeof(struct timer_sample) / sizeof(uint64_t) };

struct sample_buffer {
	_Atomic uint64_t head, tail;
	uint64_t words[SAMPLE_BUFFER_WORDS];
};

#endif
