/*
 * Plans a module's counters. Each direct call or tail call of a counted function goes to a stub for
 * that caller and that function, which costs one jump and one addition. Every other call reaches
 * the function's entry, where the runtime looks its caller up.
 */
#ifndef COLLECTOR_INSTRUMENT_COUNTING_H
#define COLLECTOR_INSTRUMENT_COUNTING_H

#include "collector/instrument/planner.h"

/* What the session has decided for one of the survey's routines. */
struct counted {
	uint32_t id; /* 0 if it is not counted */
	bool has_triggers;
};

struct counting_session {
	/* An id for calls of a function from the routine at this address, or 0 if there is none
	 * left. */
	uint32_t (*give_pair_id)(void *context, uint64_t caller, uint32_t function);
	bool (*may_be_counted)(void *context, const char *name); /* as for calls_init */
	/*
	 * For the session to keep: from the last byte of a call, the distance to the loose function
	 * that it calls. Whatever is entered with that call's return address was tail-called from
	 * there.
	 */
	struct map *loose_calls;
	void *context;
};

/* counted has an entry for each routine. */
void counting_plan(struct planner *planner, const struct survey *survey,
		   const struct counted *counted, struct counting_session session);

#endif
