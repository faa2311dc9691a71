/*
 * Gives the time that one process's threads wait for its locks to the calls that held them. Threads
 * are read one after another, so events wait until a pass has brought them all. Start from zeroes.
 */
#ifndef COLLECTOR_MONITOR_MEASURES_HOLDERS_H
#define COLLECTOR_MONITOR_MEASURES_HOLDERS_H

#include "collector/monitor/measures/charges.h"

enum lock_event_kind {
	LOCK_AWAITED,
	LOCK_RELEASED,
	LOCK_TAKEN,	  /* or given up */
	LOCK_NOT_NEEDED,  /* the same, after a wait that turns out to have been for work */
	LOCK_WAS_AWAITED, /* for so long, up to its last release */
};

struct lock_event {
	enum lock_event_kind kind;
	uint32_t subject, owner, order;
	uint64_t address, waited_ns;
	struct origin origin; /* only a release's has more than its time */
};

/* A lock that is waited for, or has just been. */
struct held_lock {
	uint64_t address;
	uint32_t subject, waiters;
	uint32_t owner;	      /* its tid, while no release has been seen */
	uint64_t since_ns;    /* the time of its latest event */
	uint64_t waited_ns;   /* up to then, and not yet given to a holder */
	struct origin holder; /* the last that released it, or that was seen to hold it */
	bool holder_is_counted;
};

struct holders {
	ARRAY(struct lock_event) events;
	ARRAY(struct held_lock) locks;
	struct map numbers; /* from an address to an index plus 1 */
	size_t sweep_count;
};

/* Leaves it as new. */
void holders_release(struct holders *holders);

void holders_note(struct holders *holders, struct lock_event event);
/* Apply the events up to this time. */
void holders_settle(struct holders *holders, struct charges *charges, uint64_t until_ns);

#endif
