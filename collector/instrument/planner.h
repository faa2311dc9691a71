/* Builds a plan, a function at a time. */
#ifndef INSTRUMENT_PLANNER_H
#define INSTRUMENT_PLANNER_H

#include "collector/instrument/survey.h"
#include "collector/protocol/plan.h"

struct planner {
	ARRAY(struct patch) patches;
	struct image image;
};

void planner_init(struct planner *planner);
void planner_release(struct planner *planner);

/* The routine is not one that is skipped. id is what its probe will write. */
void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 bool has_triggers);

/* Returns the plan's size, and writes it only if it fits. */
uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity);

#endif
