/* The names to suggest for a FuncSpec that has matched nothing. Start from zeroes. */
#ifndef COMMON_QUERY_NEAREST_H
#define COMMON_QUERY_NEAREST_H

#include "common/query/funcspec.h"

enum {
	NEAREST_NAMES = 3,
	/* Advice means holding a spec against every name, so only this many specs get any. */
	MAX_ADVISED_SPECS = 8,
};

struct nearest_names {
	struct nearest_name {
		char *name;
		size_t distance;
	} best[NEAREST_NAMES];
};

/* name is as reports show it. */
void nearest_names_offer(struct nearest_names *nearest, const struct funcspec *spec,
			 const char *name);

/* What follows "matches no function". The caller frees it. */
char *nearest_names_advice(const struct nearest_names *nearest, const struct funcspec *spec);
void nearest_names_release(struct nearest_names *nearest);

#endif
