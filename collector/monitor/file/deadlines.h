/*
 * Times the calls of the functions that /snapshoton names, as their events are made. The fast loop
 * leaves those functions' entries and exits to the general path, so no run holds one.
 *
 * A call is timed for as long as its frame is open in the file, less the time for which its thread
 * stalled in the runtime. The clock starts afresh when a fiber goes on or collection is turned on.
 * A forked child does not time the calls that it inherits, from which it may never return.
 */
#ifndef COLLECTOR_MONITOR_FILE_DEADLINES_H
#define COLLECTOR_MONITOR_FILE_DEADLINES_H

#include "common/array.h"
#include "libvsp/vsp.h"

struct overdue_call {
	uint32_t thread, function; /* the file's ids */
	uint64_t begin_ns, end_ns;
	uint64_t limit_ns;
	bool has_returned; /* else end_ns is only as far as it was seen */
};

/* The session's. Start from zeroes, which time nothing. */
struct deadlines {
	ARRAY(uint64_t) limits_ns; /* by function; 0 for one that is not timed */
	void (*missed)(void *owner, const struct overdue_call *call);
	void *owner;
};

struct timed_call {
	uint64_t begin_ns;
	uint64_t stalled_ns; /* the thread's, as the call began */
	uint64_t depth;
	uint32_t function;
	bool has_hung;
};

/* One thread's. Start from zeroes. */
struct timed_calls {
	ARRAY(struct timed_call) open;
	uint64_t depth;		  /* of the thread's stack in the file */
	uint64_t inherited_depth; /* frames below this may be a forking parent's calls */
	uint64_t stalled_ns;
};

static inline uint64_t deadline_of(const struct deadlines *deadlines, uint32_t function)
{
	return function < deadlines->limits_ns.count ? deadlines->limits_ns.items[function] : 0;
}

/* Of several limits for one function, the least holds. */
void deadlines_set(struct deadlines *deadlines, uint32_t function, uint64_t limit_ns);

void deadlines_take(const struct deadlines *deadlines, struct timed_calls *calls, uint32_t thread,
		    const struct vsp_event *event);

/* Report, once each, the open calls that have been overdue for patience_ns. */
void deadlines_find_hangs(const struct deadlines *deadlines, struct timed_calls *calls,
			  uint32_t thread, uint64_t now_ns, uint64_t patience_ns);

#endif
