/* Joins and searches spans. The reports and vsptool cut share this, so they agree on every edge. */
#include "common/query/spans.h"

#include <stddef.h>

bool span_extend(struct span *last, struct span next)
{
	if (last->end_ns != next.start_ns || last->piece != next.piece)
		return false;
	last->end_ns = next.end_ns;
	return true;
}

const struct span *spans_after(struct spans spans, uint64_t time_ns)
{
	const struct span *low = spans.first;

	for (const struct span *high = spans.end; low < high;) {
		const struct span *middle = low + (high - low) / 2;

		if (middle->end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < spans.end ? low : NULL;
}

uint32_t spans_piece_at(struct spans spans, uint64_t time_ns, uint64_t *edge_ns)
{
	const struct span *span = spans_after(spans, time_ns);
	bool inside = span && span->start_ns <= time_ns;

	*edge_ns = inside ? span->end_ns : span ? span->start_ns : END_OF_TIME;
	return inside ? span->piece : NO_INDEX;
}
