/* What can be opened for the selected function: its details, and its source. */
#ifndef TUI_ACTIONS_FUNCTION_H
#define TUI_ACTIONS_FUNCTION_H

#include "tui/browser/browser.h"

/* Its whole name, its source, its module and what its figures rest on, in a dialog. */
void function_show_details(struct browser *browser);

/* With the samples of each line. */
void function_view_source(struct browser *browser);

/* In $VISUAL or $EDITOR. */
void function_edit_source(struct browser *browser);
void function_edit_line(struct browser *browser, const char *file, uint64_t line);

#endif
