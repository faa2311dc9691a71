/*
 * A class is a set of a walker's nodes whose single calls are measured together. Each node is a
 * class of its own if the call tree is to show extremes. Otherwise nodes share one unless a flat
 * table could tell them apart, so that this memory follows pairs of functions and not call paths.
 * Whatever returns bool returns false for lack of memory.
 */
#ifndef REPORT_AGGREGATE_CALL_CLASSES_H
#define REPORT_AGGREGATE_CALL_CLASSES_H

#include "report/aggregate/sums.h"

/* Calls shorter than TABLED_NS can be counted in a table. A count that is FULL goes to the bins. */
enum { TABLED_BUCKETS = 512, TABLED_NS = 1 << 20, FULL = UINT16_MAX };

/*
 * Times after overhead, from least_ps up to, but not including, least_ps + length_ps. They are not
 * yet rounded up to nanoseconds, and those below 0 not yet raised to it.
 */
struct range {
	int64_t least_ps;
	uint64_t length_ps;
};

static inline bool range_has(struct range range, uint64_t ps)
{
	return ps - (uint64_t)range.least_ps < range.length_ps;
}

/* What a call needs of its class if it sets no record, as nearly all do. It may be out of date. */
struct call_class {
	struct range own, all; /* exclusive and inclusive times that would change no extreme */
	uint16_t *counts;      /* by bucket */
	uint64_t tie_ns;       /* a call of just slow_ns is listed only if it starts by then */
	uint32_t slow_ns;      /* no quicker call is among the slowest */
	uint32_t inner_ps, outer_ps;
	uint32_t callee; /* an index of callees */
};

/* The rest of a class. */
struct class_record {
	struct extremes extremes;
	uint32_t node; /* one that has had a whole call, and stands for them all; or 0 */
	bool is_outermost;
};

/* One function under one root. */
struct callee {
	uint32_t function, root; /* an index of the trace's, and a key */
	uint32_t module;	 /* numbers the modules' paths */
	uint32_t binned;	 /* how many calls it has had without a table */
	uint16_t *counts;	 /* by bucket, or NULL */
	bool is_hidden, is_watched, is_captured;
};

/* An open call, as far as it decides the classes of the calls below it. */
struct enclosing {
	uint32_t callee;
	uint32_t caller; /* the function that a flat table shows as the caller of those */
};

/* Start from zeroes. */
struct call_classes {
	ARRAY(struct call_class) all; /* a node's class is its index here, plus 1 */
	ARRAY(struct class_record) records;
	ARRAY(struct callee) callees;
	struct map callee_numbers, module_numbers, shared;

	/* A lower part of the stack. It is brought up to date only when a node needs a class. */
	ARRAY(struct enclosing) enclosing;
	uint32_t *open_functions, *open_modules; /* how many of those calls each has */

	struct slow_calls *slowest; /* one list, or one for each function */
	uint16_t full_counts[TABLED_BUCKETS], unused_counts[TABLED_BUCKETS];
};

struct walker;
struct call;

bool classes_init(struct walker *walker);
void classes_release(struct walker *walker);

/* Give walker->node a class. The stack holds the calls above it. */
bool classes_assign(struct walker *walker);

/* Take a call that was seen whole. */
bool classes_note_call(struct walker *walker, const struct call *call);

/* Move the histograms and the slowest calls to walker->sums. */
bool classes_finish(struct walker *walker);

#endif
