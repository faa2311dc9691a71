/* The parts of a run that a query looks at, and the phases that marks cut them into. */
#ifndef REPORT_TRACE_SLICE_H
#define REPORT_TRACE_SLICE_H

#include "report/trace/trace.h"

/* All the stretches that lie between marks with the same ids and texts. */
struct phase {
	const struct trace_mark *from, *to; /* NULL for the run's start and its end */
	uint64_t count, wall_ns;
	uint32_t piece; /* NO_INDEX if it is among those that are too many to tell apart */
};

/* Start from zeroes. */
struct slice {
	ARRAY(struct span) spans; /* by scope */
	size_t *first_span;	  /* of each scope, and of one more */
	enum mark_scope scope;
	ARRAY(struct phase) phases; /* in order of first appearance; by_mark makes each a piece */
	uint32_t pieces;
	uint64_t wall_ns, count; /* over all scopes; count is how often it was opened */
	bool left_open;		 /* a span met no end mark */
	bool overlaps;		 /* another thread set a start mark within an open span */
	uint32_t unmarked;	 /* time lines with no start mark, which add nothing */
};

/*
 * Without by_mark, the longest phases, up to that many, get a piece each. False for lack of memory.
 */
bool slice_init(struct slice *slice, const struct trace *trace, const struct cut *cut,
		uint32_t phases);
void slice_release(struct slice *slice);

/* Give the longest phases a piece each, and return the piece that the others share. */
uint32_t slice_rank_phases(struct slice *slice, uint32_t most);

struct spans slice_spans(const struct slice *slice, uint32_t scope);
struct spans slice_spans_of_thread(const struct slice *slice, const struct trace *trace,
				   uint32_t thread);

#endif
