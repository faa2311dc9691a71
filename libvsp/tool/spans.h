/*
 * The stretches of each thread's time that a cut keeps: the same that a report with its options
 * reads.
 */
#ifndef TOOL_SPANS_H
#define TOOL_SPANS_H

#include "common/query/cut_options.h"
#include "common/query/spans.h"
#include "libvsp/tool/contents.h"

struct keeping {
	ARRAY(struct span) spans;
	struct spans *of_thread; /* by index */
	bool left_open;		 /* a span met no end mark */
};

/*
 * Returns NULL, or which of the choices finds nothing, for the caller to free. Release it either
 * way.
 */
char *keeping_init(struct keeping *keeping, const struct contents *contents,
		   const struct choices *choices);
void keeping_release(struct keeping *keeping);

#endif
