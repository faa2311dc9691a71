/* A dialog in which one of some single calls is chosen. */
#ifndef TUI_BROWSER_CALL_LIST_H
#define TUI_BROWSER_CALL_LIST_H

#include "tui/browser/browser.h"

/* Returns its index, or count if the list was closed. */
size_t call_list_choose(struct browser *browser, const struct slow_call *calls, size_t count);

#endif
