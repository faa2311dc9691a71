/* Names the session's locks and counters. Locks that come from one place are one subject. */
#ifndef COLLECTOR_MONITOR_MEASURES_SUBJECTS_H
#define COLLECTOR_MONITOR_MEASURES_SUBJECTS_H

#include "collector/monitor/catalog/catalog.h"
#include "collector/monitor/stacks/stacks.h"

/* Start from zeroes, and the catalog. */
struct subjects {
	struct catalog *catalog;
	struct map by_place; /* from a kind and an identity to the file's id */
	ARRAY(struct lock_place {
		uint32_t id;
		uint32_t kind;
		uint64_t identity;
	}) unlocated;
};

void subjects_release(struct subjects *subjects);

/* These return the file's id. stack is that of a thread that waits for the lock. */
uint32_t subjects_lock(struct subjects *subjects, enum lock_kind kind, uint64_t identity,
		       const struct stack *stack);
uint32_t subjects_counter(struct subjects *subjects, const char *name);

/* Add members' names and source lines. Like catalog_locate, this is slow. */
void subjects_locate(struct subjects *subjects);

#endif
