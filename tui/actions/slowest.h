/* Single calls: finding the slowest, and showing one in the flame chart. */
#ifndef TUI_ACTIONS_SLOWEST_H
#define TUI_ACTIONS_SLOWEST_H

#include "tui/browser/browser.h"

/* Show the selected function's slowest call, or if one of those is on show, the next slowest. */
void slowest_show(struct browser *browser);

/* List them, and show the one that the user chooses. */
void slowest_list(struct browser *browser);
/* The same for the slowest calls that have captured values. */
void slowest_list_captured(struct browser *browser);

/*
 * Show the slowest call of some functions, which need not follow any other view. watched is by
 * function, and is taken over. False after saying why not.
 */
bool slowest_show_of(struct browser *browser, bool *watched);

#endif
