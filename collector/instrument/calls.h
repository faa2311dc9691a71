/*
 * Finds the direct calls and tail calls between a binary's functions, so that each pair of them can
 * have a counter of its own, and the functions whose tail calls cannot be seen that way.
 */
#ifndef COLLECTOR_INSTRUMENT_CALLS_H
#define COLLECTOR_INSTRUMENT_CALLS_H

#include "collector/instrument/survey.h"

/* A call, or a jump that leaves its routine. Routines are named by their index in the survey. */
struct branch {
	uint64_t address;
	uint32_t from, to;
	uint8_t size;
	bool is_call;
	bool is_entry; /* it leads to the start of a routine */
	bool reaches_far;
};

struct calls {
	ARRAY(struct branch) branches; /* by address */
	/*
	 * By routine: it may pass its return address on to a counted function, by a jump that
	 * cannot be pointed at a stub. Unless it is called directly, such a function is called from
	 * a return site.
	 */
	bool *is_loose;
};

/* may_be_counted says whether a function of another module, by its name, may have a counter. */
void calls_init(struct calls *calls, const struct survey *survey,
		bool (*may_be_counted)(void *context, const char *name), void *context);
void calls_release(struct calls *calls);

/* Whatever jumps to a loose routine is loose too. Call this after adding to is_loose. */
void calls_spread_looseness(struct calls *calls);

#endif
