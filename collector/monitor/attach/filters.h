/* Finds out what a running process's seccomp filters forbid, before anything is done in it. */
#ifndef COLLECTOR_MONITOR_ATTACH_FILTERS_H
#define COLLECTOR_MONITOR_ATTACH_FILTERS_H

#include "collector/monitor/attach/target.h"

/* Fills in the request's part on filters. Fails if they forbid too much, or cannot be read. */
bool filters_read(struct target *target, struct attach_request *request);

static inline bool request_forbids(const struct attach_request *request, long number)
{
	return request->forbidden[number / 64] >> number % 64 & 1;
}

#endif
