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
	bool relays_calls;    /* the program itself cannot take such a patch out */
	bool checks_counters; /* each asks now and then whether the session still runs */
	/* The addresses of the branches that are to go to stubs, in case they are moved. */
	struct map linked;
	ARRAY(struct planner_link) links;
	/* The same for the uses of imports' slots. */
	struct map slot_uses;
	ARRAY(struct planner_link) slot_links;
	/* By address: the leaps' indexes plus 1, and those that have gone into an entry's stub. */
	const struct leap *leaps;
	struct map leap_numbers, moved_leaps;
};

void planner_init(struct planner *planner);
void planner_release(struct planner *planner);

/*
 * Patch the entry of a routine that is not skipped. id is what its probe will write. With a spare
 * counter, that can take the probe's place while the program runs.
 */
void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 enum stub_head head, bool has_spare_counter);

/* What a stub has the runtime do, beside its probe or without one. */
struct observers {
	uint32_t allocator; /* an enum allocator_role */
	uint32_t capture;   /* CAPTURE_ bits */
	bool has_probe, captures;
};

void planner_add_observed(struct planner *planner, const struct routine *routine, uint32_t id,
			  enum stub_head head, struct observers observers);

/* The same for a counted function that needs no site. */
void planner_add_cached(struct planner *planner, const struct routine *routine, uint32_t id);

/* A stub that counts under id, and goes on in the routine. Returns its offset. */
uint32_t planner_add_counter(struct planner *planner, const struct routine *routine, uint32_t id);

/* code is that of the leap's window. */
void planner_add_leap(struct planner *planner, const struct leap *leap, const uint8_t *code);

/* Add a patch, with code as its original bytes. */
void planner_add_patch(struct planner *planner, struct patch patch, const uint8_t *code);

/* Begin a stub that has no probe, for the instruction at address. Returns its offset. */
uint32_t planner_begin_stub(struct planner *planner, uint64_t address);

/* For a patch with no probe of its own, this keeps the ids rising. */
static inline uint32_t planner_last_id(const struct planner *planner)
{
	return planner->patches.count ? planner->patches.items[planner->patches.count - 1].id : 0;
}

/* Returns the plan's size, and writes it only if it fits. */
uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity);

#endif
