/*
 * Puts a process's patches in, or takes them out, while all its threads are stopped. Any subset of
 * them leaves the program whole, and each lies in one page, so the monitor may be killed midway.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_PATCHES_H
#define COLLECTOR_MONITOR_ATTACH_PATCHES_H

#include "collector/monitor/attach/thread_view.h"

enum patch_goal {
	PATCHES_IN,
	PATCHES_OUT,	 /* but for those that triggers need */
	PATCHES_ALL_OUT, /* of functions; those of jumps and of the C library always stay */
};

struct live_patch {
	const struct patch *patch;
	bool is_pinned; /* some thread will go on within it, and so it must stay as it is */
};

/* One module that has stubs in the process. */
struct live_module {
	struct message_mapping stubs;
	const struct plan *plan;
	ARRAY(struct live_patch) patches; /* by address */
};

struct patches {
	struct target *target;
	enum patch_goal goal;
	ARRAY(struct live_module) modules;
	uint64_t pinned; /* how many could not be put in because a thread was in the way */
	uint64_t missed; /* how many could not be put in for any other reason */
};

/* All that can be done while the threads still run. */
void patches_init(struct patches *patches, struct target *target, enum patch_goal goal);
void patches_release(struct patches *patches);

/* The rest are for the stop. Forget what has been unloaded, and what was pinned in an earlier one.
 */
void patches_check(struct patches *patches);
/* Returns whether the thread has pinned any. */
bool patches_pin(struct patches *patches, const struct tracee *tracee, struct thread_view *view);
/* Move a thread that is about to run the middle of a patch to the stub's copy of that. */
void patches_move_aside(struct patches *patches, struct tracee *tracee);
void patches_write(struct patches *patches);

/* The patch at the entry of the function that starts at this address of the process, or NULL. */
const struct patch *patches_entry(const struct patches *patches, uint64_t address);

#endif
