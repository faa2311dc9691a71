/* Builds a plan, a function at a time. */
#ifndef COLLECTOR_INSTRUMENT_PLANNER_H
#define COLLECTOR_INSTRUMENT_PLANNER_H

#include "collector/instrument/survey.h"
#include "collector/protocol/plan.h"

/* A branch among moved instructions that is to go to a stub. */
struct planner_link {
	uint32_t link;
	uint64_t address; /* where the branch was */
};

struct planner {
	ARRAY(struct patch) patches;
	ARRAY(struct stub) stubs;
	struct image image;
	uint64_t counters, caches;
	bool relays_calls; /* only in a plan whose patches are never taken out */
	/* The addresses of the branches that are to go to stubs, in case they are moved. */
	struct map linked;
	ARRAY(struct planner_link) links;
};

void planner_init(struct planner *planner);
void planner_release(struct planner *planner);

/*
 * Patch the entry of a routine that is not skipped. id is what its probe will write. With a spare
 * counter, that can take the probe's place while the program runs.
 */
void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 enum stub_head head, bool has_spare_counter);

/* The same for a counted function that needs no site. */
void planner_add_cached(struct planner *planner, const struct routine *routine, uint32_t id);

/* A stub that counts under id, and goes on in the routine. Returns its offset. */
uint32_t planner_add_counter(struct planner *planner, const struct routine *routine, uint32_t id);

/* Point the branch with this code and address at a stub. */
void planner_add_branch(struct planner *planner, const uint8_t *code, uint8_t size,
			uint64_t address, uint32_t stub);

/* Returns the plan's size, and writes it only if it fits. */
uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity);

#endif
