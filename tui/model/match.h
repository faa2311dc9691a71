/*
 * What a search or a filter finds: any part of a name, in any letter case, with * for any text.
 * "module!name" also looks at the module. An empty pattern finds nothing.
 */
#ifndef TUI_MODEL_MATCH_H
#define TUI_MODEL_MATCH_H

#include "report/table/columns.h"

/* The name by which a function's module is shown and matched. */
const char *match_module_name(const struct trace_function *function);

bool match_text(const char *pattern, const char *text);
bool match_function(const char *pattern, const struct trace_function *function);

/* By its function, or else by its name. */
bool match_line(const char *pattern, const struct line *line);

#endif
