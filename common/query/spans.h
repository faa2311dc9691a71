/* Stretches of time, and finding the one that a time lies in. */
#ifndef COMMON_QUERY_SPANS_H
#define COMMON_QUERY_SPANS_H

#include <stdbool.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX
#define END_OF_TIME UINT64_MAX

/* From start_ns up to, but not including, end_ns. Spans of one piece are summed. */
struct span {
	uint64_t start_ns, end_ns;
	uint32_t piece;
};

/* One scope's: in order, and not overlapping. */
struct spans {
	const struct span *first, *end;
};

/* If next begins where last ends, in the same piece, make last cover both, and return true. */
bool span_extend(struct span *last, struct span next);

/* The first span that ends after time_ns, or NULL. */
const struct span *spans_after(struct spans spans, uint64_t time_ns);

/* The piece that a time lies in, or NO_INDEX; and in *edge_ns, the time at which that changes. */
uint32_t spans_piece_at(struct spans spans, uint64_t time_ns, uint64_t *edge_ns);

#endif
