/* A list of the slowest of many single calls. Whatever returns bool returns false for lack of
 * memory. */
#ifndef REPORT_AGGREGATE_SLOW_CALLS_H
#define REPORT_AGGREGATE_SLOW_CALLS_H

#include "common/array.h"
#include "report/aggregate/capture.h"

#include <stdint.h>

struct slow_call {
	uint64_t start_ns, end_ns, elapsed_ns, application_ns;
	uint32_t thread, function, piece;
	struct capture capture; /* its list owns this */
};

/* Start from zeroes. */
struct slow_calls {
	ARRAY(struct slow_call) all;
	uint64_t least_ns; /* no quicker call can be among them */
	uint64_t tie_ns;   /* if is_full, nor can one as quick that starts later */
	bool is_full;
};

/* Add a copy of the call, if it may be among the slowest. most is how many are wanted. */
bool slow_calls_offer(struct slow_calls *calls, const struct slow_call *call, size_t most);

/* Move all of from's calls over. */
bool slow_calls_move(struct slow_calls *into, struct slow_calls *from);

/* Sort them, slowest first, and keep that many. */
void slow_calls_trim(struct slow_calls *calls, size_t most);
void slow_calls_release(struct slow_calls *calls);

#endif
