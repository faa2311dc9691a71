/*
 * Shows a function that reads its return address the true one. A probed function hands its return
 * site on with a tail call, and no survey can see where a chain of those ends once it passes a
 * pointer or another module. So the reader is changed instead: each instruction that reads the word
 * runs in a stub, on a copy in which a site is replaced by the address that it leads to.
 */
#ifndef COLLECTOR_INSTRUMENT_READERS_H
#define COLLECTOR_INSTRUMENT_READERS_H

#include "collector/instrument/planner.h"

/* These functions decide where to search by their return address. name may be NULL. */
bool searches_by_caller(const char *name);

/* Plan this for a probed module's readers, after all its other patches. */
void readers_plan(struct planner *planner, const struct survey *survey);

/* The same for the loader's interface in the C library. Returns NULL, or a function that failed. */
const char *readers_plan_loader(struct planner *planner, const struct binary *binary);

#endif
