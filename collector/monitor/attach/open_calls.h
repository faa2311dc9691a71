/*
 * Finds the calls that stopped threads have open, which no probe has seen begin, so that they are
 * the parents of what follows. Each is given a return site, so that its end is seen exactly,
 * unless it has signed its return address.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_OPEN_CALLS_H
#define COLLECTOR_MONITOR_ATTACH_OPEN_CALLS_H

#include "collector/monitor/attach/patches.h"
#include "collector/monitor/stacks/found.h"

/* Start from zeroes, and the patches. For one stop. */
struct open_calls {
	const struct patches *patches;
	struct map sites;    /* from a return address to its spare site's index plus 1 */
	uint64_t site_words; /* where the first spare site keeps its return address, once that is
				read */
	uint32_t sites_used;
	uint32_t partial_stacks; /* that could not be unwound to their end */
	struct found_frames found;
};

/* The view has been unwound. */
void open_calls_adopt(struct open_calls *calls, struct tracee *tracee,
		      const struct thread_view *view);
void open_calls_release(struct open_calls *calls);

#endif
