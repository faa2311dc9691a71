/*
 * Calls into other modules that bypass the linker's stubs, as with -fno-plt and in Rust. Each
 * instruction that calls through an import's slot, or loads the slot only to call what it holds, is
 * pointed at a stub for that import. The slot stays as it is, so pointers still compare equal.
 * Where a load takes two instructions, the calls of what it has loaded are pointed at stubs
 * instead.
 */
#ifndef COLLECTOR_INSTRUMENT_SLOTS_H
#define COLLECTOR_INSTRUMENT_SLOTS_H

#include "collector/instrument/libcalls.h"
#include "collector/instrument/planner.h"

struct slot_use {
	uint64_t slot, address;
	const uint8_t *code;
	uint8_t size;
	bool is_load;
};

struct slot_calls {
	const struct survey *survey;
	ARRAY(struct slot_use) uses; /* by slot */
	uint64_t missed;	     /* places that make such calls, but cannot be changed */
};

/* Finds the uses of the imports that is_wanted takes. Comes before the planner writes any stub. */
void slot_calls_init(struct slot_calls *calls, struct planner *planner, const struct survey *survey,
		     bool (*is_wanted)(void *context, const char *name), void *context);
void slot_calls_release(struct slot_calls *calls);

/* Comes after all functions' stubs. visit may give the planner the routine that it is handed. */
void slot_calls_plan(const struct slot_calls *calls, struct planner *planner,
		     libcall_visitor *visit, void *context);

#endif
