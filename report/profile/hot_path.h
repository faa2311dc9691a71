/* The hot path: the call tree's hottest stack, with every branch that has 5% of the time or more.
 */
#ifndef REPORT_PROFILE_HOT_PATH_H
#define REPORT_PROFILE_HOT_PATH_H

#include "report/profile/profile.h"

/* A row on the hot path, with the calls that its function makes of itself folded in. */
struct stride {
	const struct row *row;
	uint64_t calls, repeats;
	uint32_t depth;	   /* how many strides lie above it */
	uint32_t branches; /* the strides directly below it */
};

struct hot_path {
	ARRAY(struct stride) all; /* in pre-order; siblings by falling time */
};

/*
 * time is an inclusive one. A lone process has no stride. False for lack of memory; the caller
 * frees path->all.items either way.
 */
bool hot_path_init(struct hot_path *path, const struct profile *profile, enum time_kind time);

#endif
