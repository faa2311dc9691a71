/*
 * Pairs start and end marks into the spans that a cut keeps. The reports and vsptool cut both go by
 * this. A start mark within an open span does nothing, and one mark may end a span and start the
 * next.
 */
#ifndef COMMON_QUERY_PAIRING_H
#define COMMON_QUERY_PAIRING_H

#include "common/query/cut.h"
#include "common/query/spans.h"

struct paired_mark {
	uint64_t time_ns;
	int64_t marker;
	const char *text;
	uint32_t thread; /* NO_INDEX if no program set it */
};

/* Of one scope. A copy of a fresh one serves for another. */
struct pairing {
	const struct cut *cut;
	struct picker starts, ends;
	uint64_t start_ns;     /* of the open span */
	uint32_t start_thread; /* which opened it, or NO_INDEX */
	bool is_open;

	/* What it has seen. */
	bool met_start, met_end;
	bool overlaps;	/* another thread set a start mark within an open span */
	bool left_open; /* a span met no end mark */
};

struct pairing pairing_new(const struct cut *cut, struct picker starts, struct picker ends);

/*
 * Give each of the scope's marks in order of time, and then finish. Each returns whether a span has
 * ended, and sets *span to its part within the cut's window, which may be empty.
 */
bool pairing_take(struct pairing *pairing, const struct paired_mark *mark, struct span *span);
bool pairing_finish(struct pairing *pairing, struct span *span);

#endif
