/*
 * /maxoverhead: keeps the probes' cost to a share of the program's own CPU time, by having those of
 * the functions that are called most and do least removed.
 *
 * All calls and all CPU time are counted. Which functions make the calls is learnt from a sample of
 * the threads' windows, which are read the slow way for that.
 */
#ifndef MONITOR_LIMITER_H
#define MONITOR_LIMITER_H

#include "collector/shared/cells.h"
#include "common/array.h"

#include <stdbool.h>

struct session;

struct function_sample {
	uint64_t calls, own_ns; /* in this period */
	uint32_t id;		/* one of the runtime's for it */
	bool is_removed;
};

/* Start from zeroes, which is no limit. */
struct limiter {
	double share; /* of the program's own time */
	double cost_ns[SOURCE_BINARY + 1];
	double debt_ns; /* overhead beyond that share, over the whole run */
	uint64_t windows;
	bool has_warned;

	/* This period's. */
	uint64_t cpu_ns, calls_before;
	ARRAY(struct function_sample) samples; /* by the file's id */
	ARRAY(uint32_t) sampled;	       /* the ids that have any */
};

/* A thread's window has ended, having taken this much CPU time. Whether to sample its next. */
bool limiter_window(struct limiter *limiter, uint64_t cpu_ns);

/* function is the file's id, or 0 for one that is not shown. */
void limiter_note_time(struct limiter *limiter, uint32_t function, uint64_t ns);
void limiter_note_call(struct limiter *limiter, uint32_t function, uint32_t id);

/* Between passes: remove probes, if that is due. */
void limiter_decide(struct session *session);
void limiter_release(struct limiter *limiter);

#endif
