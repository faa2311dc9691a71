/* Short descriptions of a slice, of filters and of a group. The caller frees each. */
#ifndef TUI_MODEL_TITLES_H
#define TUI_MODEL_TITLES_H

#include "report/table/columns.h"

/* As in: 1#2 "load" -> 2#2, 31.8 ms. */
char *title_of_slice(const struct profile *profile);

/* A query's process and thread filters, and then a view's pattern, which may be empty. */
char *title_of_filters(const struct query *query, const char *pattern);

/* A line's process group or thread group, and under /bymark, its piece of the slice. */
char *title_of_group(const struct line *line);

#endif
