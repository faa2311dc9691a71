/* Triggers: what the runtime does around the outermost activation of a function. */
#ifndef COLLECTOR_PROTOCOL_TRIGGER_H
#define COLLECTOR_PROTOCOL_TRIGGER_H

#include <stdbool.h>
#include <stdint.h>

/* A set of triggers is a bit for each. */
enum { MAX_TRIGGERS = 32 };

/* Just before and after the function's entry event, and then its exit event. */
enum trigger_place { PLACE_BEFORE, PLACE_TOP, PLACE_BOTTOM, PLACE_AFTER, PLACES };

/* At one place they are done in this order, so that a mark is set while collection is on. */
enum trigger_action {
	ACTION_NONE,
	ACTION_START,
	ACTION_RESUME,
	ACTION_MARK,
	ACTION_SUSPEND,
	ACTION_STOP,
	ACTIONS
};

/* As VSPerf.h numbers them. */
enum { LEVEL_GLOBAL = 1, LEVEL_PROCESS, LEVEL_THREAD };

struct trigger {
	int64_t marker;
	uint8_t actions[PLACES];
	uint8_t level;
};

/* The level that begins off because this trigger starts it, as a bit of a set, or 0. */
static inline uint32_t trigger_begins_off(const struct trigger *trigger)
{
	for (int place = 0; place < PLACES; place++)
		if (trigger->actions[place] == ACTION_START)
			return 1U << trigger->level;
	return 0;
}

/* A thread's outermost call of a function with a trigger, while it lasts. */
struct activation {
	uint64_t address;   /* as its entry probe gave it */
	uint64_t call_site; /* hooks only, as is the rest */
	uint32_t depth;	    /* open calls from that site */
	bool jumped;	    /* some of those may never run their exit hook */
	bool anchored;	    /* setjmp has been called from its frame */
};

#endif
