/*
 * The one way that a measure reaches the file. What is known at once goes among the thread's
 * events, under the frames that are open. What is known only later is a charge, which names its
 * call path.
 */
#ifndef COLLECTOR_MONITOR_MEASURES_CHARGES_H
#define COLLECTOR_MONITOR_MEASURES_CHARGES_H

#include "collector/monitor/stacks/stacks.h"
#include "common/map.h"

struct amount {
	enum vsp_measure measure;
	uint32_t subject;
	uint64_t count, amount;
};

/* Where and when something happened. */
struct origin {
	uint32_t thread; /* the file's id, or 0 if collection was off */
	uint32_t path;
	uint64_t time_ns;
};

struct path_step {
	uint32_t before, function;
};

/* Start from zeroes, and the recorder. */
struct charges {
	struct recorder *recorder;
	ARRAY(struct path_step) paths; /* by number less 1 */
	struct map path_numbers;
	ARRAY(struct charge {
		struct origin origin; /* of the first */
		struct amount sum;
	}) waiting;
	struct map waiting_numbers;
	uint32_t stand_in; /* the function for what happens with no frame open */
};

void charges_release(struct charges *charges);

/* Among the thread's events. Nothing happens while collection is off. */
void charges_add_now(struct charges *charges, struct thread_stacks *stacks, uint64_t time_ns,
		     const struct amount *amount);

/* The number of a path with one more function, or of the frames that are open. The empty one is 0.
 */
uint32_t charges_extend_path(struct charges *charges, uint32_t path, uint32_t function);
struct origin charges_origin(struct charges *charges, struct thread_stacks *stacks,
			     uint64_t time_ns);

/* Equal for origins that one charge may stand for. The marks up to their times must be known. */
uint64_t charges_key(struct charges *charges, struct origin origin);
/* It is summed with its like until the next flush. */
void charges_add_later(struct charges *charges, struct origin origin, struct amount amount);
void charges_flush(struct charges *charges);
/* Write one at once. */
void charges_write(struct charges *charges, struct origin origin, struct amount amount);

#endif
