/* What can be opened for the selected function: its details, and its source file. */
#ifndef TUI_ACTIONS_FUNCTION_H
#define TUI_ACTIONS_FUNCTION_H

#include "tui/browser/browser.h"

/* Its whole name, its source and its module, in a dialog. */
void function_show_details(struct browser *browser);

/* In $VISUAL or $EDITOR. */
void function_edit_source(struct browser *browser);

#endif
