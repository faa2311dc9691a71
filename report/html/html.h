/*
 * The page to share: one HTML file that holds its figures, its style and its scripts, and fetches
 * nothing. Errors end the program. A failed write shows in the stream's error flag.
 */
#ifndef REPORT_HTML_HTML_H
#define REPORT_HTML_HTML_H

#include "report/gate/gate.h"
#include "report/profile/profile.h"

#include <stdio.h>

struct html_plan {
	const struct profile *overview; /* of the query that summary_query makes */
	const struct profile *compared; /* of the same trace, with its changes; or NULL */
	const struct gate *gate;	/* which has been judged, or NULL */
	unsigned weight;		/* that the page opens on; not WEIGHT_CALLS */
	bool has_source;		/* it holds the text of the hottest lines */
};

/* It reads the trace again, for each choice of phases and threads. */
void html_write(FILE *out, const struct html_plan *plan);

#endif
