/* Short descriptions of a slice, of filters and of a group. The caller frees each. */
#ifndef TUI_MODEL_TITLES_H
#define TUI_MODEL_TITLES_H

#include "report/table/columns.h"

/* As in: 1#2 "load" -> 2#2, 31.8 ms. */
char *title_of_slice(const struct profile *profile);

/* A query's process and thread filters, and then a view's pattern, which may be empty. */
char *title_of_filters(const struct query *query, const char *pattern);

/* As in: count (perf). Empty for a trace that has no samples. */
char *title_of_mode(const struct trace *trace);

/* A line's process group or thread group, and under /bymark, its piece of the slice. */
char *title_of_group(const struct line *line);

/* The sentence for a function that has no row in a profile. */
char *title_of_absence(const struct trace *trace, uint32_t function);

#endif
