/* Writes to the thread's ring in a pause. Once the monitor has gone, what is written is dropped. */
#ifndef COLLECTOR_RUNTIME_CORE_RING_H
#define COLLECTOR_RUNTIME_CORE_RING_H

#include "collector/runtime/core/runtime.h"

/* A message's body that is written in pieces, for one too large for the stack. */
struct body {
	uint64_t position, word, word_bits, size;
};

static inline void ring_set_lap(struct ring *ring, uint64_t lap)
{
	ring->lap = lap;
	ring->return_bits = lap | cell_probe(CELL_EXIT, HIDDEN_RETURN);
}

#pragma GCC visibility push(hidden)

/* Begin on the small ring of the thread's slot. False if that cannot be mapped. */
bool vsperf_ring_open(void);
/* Put the head right, which an interrupted probe may have left behind. */
void vsperf_ring_catch_up(void);
/* Leave room for the end of this pause and for probes after it. */
void vsperf_ring_prepare(void);
/* How many cells from the head on are vacant, and do not wrap. */
uint64_t vsperf_ring_spare(void);

void vsperf_ring_put(uint64_t cell);
void vsperf_ring_send(enum message_type type, const void *bytes, size_t size);
/* Send, wait until the monitor has dealt with it, and return the answer or 0. */
uint32_t vsperf_ring_ask(enum message_type type, const void *body, size_t size);
/* The same with a text after the body, cut to fit. It may be NULL. */
uint32_t vsperf_ring_ask_with(enum message_type type, const void *head, size_t size,
			      const char *text);
/* Wait until the monitor has dealt with all that has been sent. */
void vsperf_ring_wait(void);

bool vsperf_body_begin(struct body *body, size_t most);
void vsperf_body_add(struct body *body, const void *bytes, size_t size);
void vsperf_body_send(struct body *body, enum message_type type);

/* Let probes write, or send them all to the slow path. */
void vsperf_ring_reopen(void);
void vsperf_ring_close(void);

#pragma GCC visibility pop

#endif
