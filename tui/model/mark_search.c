/* Searches a trace's marks, which are in order of time. */
#include "tui/model/mark_search.h"

#include "common/program.h"
#include "report/trace/marks.h"

#include <stdlib.h>

uint32_t mark_timeline(const struct trace *trace, const struct trace_mark *mark)
{
	return scope_of_mark(trace, SCOPE_GLOBAL, mark);
}

const struct trace_mark *mark_picked_after(const struct trace *trace, const char *spec,
					   const struct trace_mark *after)
{
	struct picker picker = picker_for(trace, spec);
	uint64_t *seen = must_calloc(trace->timeline_ends.count, sizeof(*seen));
	const struct trace_mark *found = NULL;

	for (size_t i = 0; spec && !found && i < trace->marks.count; i++) {
		const struct trace_mark *mark = &trace->marks.items[i];
		uint32_t timeline = mark_timeline(trace, mark);

		picker.seen = seen[timeline];
		if (picker_picks(&picker, mark) &&
		    (!after || (mark > after && timeline == mark_timeline(trace, after))))
			found = mark;
		seen[timeline] = picker.seen;
	}
	free(seen);
	return found;
}

const struct trace_mark *mark_neighbour(const struct trace *trace, const struct trace_mark *mark,
					int direction, const struct trace_mark *like)
{
	size_t at = mark	  ? (size_t)(mark - trace->marks.items) + (size_t)direction :
		    direction > 0 ? 0 :
				    trace->marks.count - 1;

	for (; at < trace->marks.count; at += (size_t)direction) {
		const struct trace_mark *other = &trace->marks.items[at];

		if ((!mark || mark_timeline(trace, other) == mark_timeline(trace, mark)) &&
		    (!like || other->marker == like->marker))
			return other;
	}
	return NULL;
}

size_t mark_index_from(const struct trace *trace, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = trace->marks.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (trace->marks.items[middle].time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
