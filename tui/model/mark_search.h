/* Finds marks in a trace: by time, by a spec such as 1#2, or next to another mark. */
#ifndef TUI_MODEL_MARK_SEARCH_H
#define TUI_MODEL_MARK_SEARCH_H

#include "report/trace/trace.h"

/* Marks follow one another only within a time line. Files from different hosts have one each. */
uint32_t mark_timeline(const struct trace *trace, const struct trace_mark *mark);

/* The first mark that spec picks, or NULL. If after is given, a later one on its time line. */
const struct trace_mark *mark_picked_after(const struct trace *trace, const char *spec,
					   const struct trace_mark *after);

/*
 * The nearest mark after mark (direction 1) or before it (-1) on its time line, or NULL. With no
 * mark, the search begins at the run's start or end. If like is given, only marks with its id
 * count.
 */
const struct trace_mark *mark_neighbour(const struct trace *trace, const struct trace_mark *mark,
					int direction, const struct trace_mark *like);

/* The index of the first mark that is not before a time. */
size_t mark_index_from(const struct trace *trace, uint64_t time_ns);

#endif
