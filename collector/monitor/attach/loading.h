/* Gets the runtime into a running process. */
#ifndef COLLECTOR_MONITOR_ATTACH_LOADING_H
#define COLLECTOR_MONITOR_ATTACH_LOADING_H

#include "collector/monitor/attach/loan.h"

/* The functions of the process's C library that loading takes. */
struct loader {
	uint64_t dlopen, dlerror, errno_location, syscall;
};

/* *entry is 0 if it has no runtime. Fails for one of another version. Also sets the finisher. */
bool loading_find_entry(struct target *target, uint64_t *entry);
/* Fails if the process cannot load a library. */
bool loading_prepare(struct target *target, struct loader *loader);
bool loading_load(struct loan *loan, const struct loader *loader,
		  const struct attach_request *request, uint64_t *entry);

#endif
