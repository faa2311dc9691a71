/* Tells apart the functions that share a name, as static ones in several files do. */
#ifndef REPORT_TRACE_NAMESAKES_H
#define REPORT_TRACE_NAMESAKES_H

#include "report/trace/loader.h"

/* Set the distinction of each such function. Sets loader->failed for lack of memory. */
void namesakes_distinguish(struct loader *loader);

#endif
