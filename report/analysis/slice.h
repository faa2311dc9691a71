/* The parts of a run that a query looks at, and the phases that marks cut them into. */
#ifndef ANALYSIS_SLICE_H
#define ANALYSIS_SLICE_H

#include "report/analysis/trace.h"

#define END_OF_TIME UINT64_MAX

/* From start_ns up to, but not including, end_ns. */
struct span {
	uint64_t start_ns, end_ns;
	uint32_t piece;
};

/* All the stretches that lie between marks with the same ids and texts. */
struct phase {
	const struct trace_mark *from, *to; /* NULL for the run's start and its end */
	uint64_t count, wall_ns;
	uint32_t piece; /* 0 is shared by the phases that are too many to tell apart */
};

/* Start from zeroes. */
struct slice {
	ARRAY(struct span) spans;   /* in order, and not overlapping */
	ARRAY(struct phase) phases; /* in order of first appearance */
	uint32_t pieces;
	uint64_t wall_ns, count; /* count: how often it was opened */
	bool left_open;		 /* the last span met no end mark */
};

/* How many marks a spec picks: an id, or a text in which * is any text; then perhaps #n. */
size_t marks_picked(const struct trace *trace, const char *spec);

/* Either spec may be NULL. Both of these return false for lack of memory. */
bool slice_between_marks(struct slice *slice, const struct trace *trace, const char *start,
			 const char *end);
/* The longest phases, up to most of them, each get a piece of their own. */
bool slice_cut_into_phases(struct slice *slice, const struct trace *trace, uint32_t most);

/* The first span that ends after time_ns, or NULL. */
const struct span *slice_span_after(const struct slice *slice, uint64_t time_ns);
void slice_release(struct slice *slice);

#endif
