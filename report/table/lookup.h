/*
 * Finds the functions of a trace that each of many FuncSpecs matches, by their own names or their
 * aliases, in one pass over them. Start from zeroes.
 */
#ifndef REPORT_TABLE_LOOKUP_H
#define REPORT_TABLE_LOOKUP_H

#include "common/query/funcspec_set.h"
#include "report/trace/trace.h"

struct hit {
	uint32_t function;
	bool is_part; /* it is only a part of what the spec names, so its runs are not calls */
};

struct hits {
	ARRAY(struct hit) all; /* by function, each once */
};

struct lookup {
	struct funcspec_set set;
	struct pool texts;	    /* of the specs */
	ARRAY(struct hits) of_spec; /* in the order of texts */
	const struct trace *trace;
	size_t advised; /* how many specs have had advice about that trace */
};

void lookup_add(struct lookup *lookup, const struct funcspec *spec);
/* Forgets any earlier trace. */
void lookup_search(struct lookup *lookup, const struct trace *trace);
void lookup_release(struct lookup *lookup);

/* spec must have been added before the search. Inlined and skipped functions are found too. */
const struct hits *lookup_hits(struct lookup *lookup, const struct funcspec *spec);

/* The error for a spec that has found no function that was recorded. The caller frees it. */
char *lookup_describe_miss(struct lookup *lookup, const struct funcspec *spec);

#endif
