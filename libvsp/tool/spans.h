/* The stretches of each thread's time that a cut keeps: the same that a report with its options
 * reads. */
#ifndef TOOL_SPANS_H
#define TOOL_SPANS_H

#include "common/cut_options.h"
#include "libvsp/tool/contents.h"

/* From start_ns up to, but not including, end_ns. */
struct kept_span {
	uint64_t start_ns, end_ns;
};

/* In order, and apart. */
struct kept_spans {
	const struct kept_span *first, *end;
};

struct keeping {
	ARRAY(struct kept_span) spans;
	struct kept_spans *of_thread; /* by index */
	bool left_open;		      /* a span met no end mark */
};

/* Returns NULL, or which of the choices finds nothing, for the caller to free. Release it either
 * way. */
char *keeping_init(struct keeping *keeping, const struct contents *contents,
		   const struct choices *choices);
void keeping_release(struct keeping *keeping);

/* The first span that ends after time_ns, or NULL. */
const struct kept_span *kept_span_after(struct kept_spans spans, uint64_t time_ns);

#endif
