/*
 * One profile of a run, prepared once for all the rules that ask about it, so that each of them
 * costs only as much as the functions that it matches.
 */
#ifndef GATE_INSPECTION_H
#define GATE_INSPECTION_H

#include "report/profile/function_index.h"
#include "report/table/lookup.h"

struct inspection {
	int side;
	size_t run;
	const struct profile *profile;
	struct function_index index;
	struct lookup *lookup; /* of all the budget's specs in this run */
	/* The functions that ran and are known only by address, in one list for each module. */
	ARRAY(struct nameless {
		const char *module_path;
		ARRAY(uint32_t) functions;
	}) nameless;
};

void inspection_init(struct inspection *inspection, int side, size_t run,
		     const struct profile *profile, struct lookup *lookup);
void inspection_release(struct inspection *inspection);

bool inspection_has_run(const struct inspection *inspection, uint32_t function);

#endif
