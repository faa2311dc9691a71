/*
 * How a thread in another pid namespace learns what the monitor calls a process or a thread.
 *
 * The thread takes a ticket, and puts it in its own name for as long as it asks, so that the
 * monitor can find it in /proc. A question and its answer each hold the ticket in their high half,
 * and an id in the low. One may be overwritten by another ticket's; the thread then asks again.
 */
#ifndef COLLECTOR_PROTOCOL_QUESTIONS_H
#define COLLECTOR_PROTOCOL_QUESTIONS_H

#include <stdatomic.h>
#include <stdint.h>

/* Followed by the ticket, in eight hexadecimal digits. */
#define ASKER_NAME "vsperf?"

enum { QUESTIONS = 64 };

struct questions {
	_Atomic uint32_t last_ticket; /* it begins at random, since sessions share /proc */
	_Atomic uint32_t are_waiting;
	_Atomic uint32_t rounds;	     /* futex: of answers */
	_Atomic uint64_t asked[QUESTIONS];   /* 0 when it is free */
	_Atomic uint64_t answers[QUESTIONS]; /* the id is 0 if there is no such thread */
};

#endif
