/* Whether two runs were recorded in ways that make their figures unfit to compare. */
#ifndef REPORT_COMPARE_UNLIKE_H
#define REPORT_COMPARE_UNLIKE_H

#include "report/trace/trace.h"

/* How the two were recorded differently, or NULL. The caller frees it. */
char *describe_unlikeness(const struct trace *a, const struct trace *b);
/* The same, apart from their modes: whether they had probes in the same functions. */
char *describe_unlike_probes(const struct trace *a, const struct trace *b);

#endif
