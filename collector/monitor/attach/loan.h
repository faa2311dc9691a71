/*
 * Has a stopped thread call functions, with its signals blocked, and gives it back as it was.
 *
 * Its state is first written below its stack pointer, as for a signal. Each call ends in a
 * trampoline that restores the thread from there unless the monitor comes, so the monitor may be
 * killed at any moment.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_LOAN_H
#define COLLECTOR_MONITOR_ATTACH_LOAN_H

#include "collector/monitor/attach/halt.h"

/* What a thread needs of its stack: for its state, for arguments, and for dlopen. */
enum { LOAN_STACK_BYTES = 56 << 10, LOAN_ARGUMENT_BYTES = 4200 };

struct loan {
	struct target *target;
	struct halt halt; /* of the one thread */
	struct cpu_state registers;
	uint8_t *vectors;
	size_t vector_bytes;
	uint64_t signal_mask;
	struct cpu_call call;
	uint64_t argument; /* where there is room for one */
	bool is_away;	   /* its registers are not its own */
};

/* The target and the halt are set. loan_end must follow either way. */
bool loan_begin(struct loan *loan);
void loan_end(struct loan *loan);

/* From now on, have each call leave errno as it is. */
bool loan_keep_errno(struct loan *loan, uint64_t errno_location);
/* Put this in the place of the last argument. Returns its address, or 0. */
uint64_t loan_put(struct loan *loan, const void *bytes, size_t size);
/* The monitor records meanwhile, and answers the runtime. */
bool loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[CPU_ARGUMENTS],
	       uint64_t *result);

#endif
