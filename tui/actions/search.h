/* Searching and filtering the current view by a pattern that the user types. */
#ifndef TUI_ACTIONS_SEARCH_H
#define TUI_ACTIONS_SEARCH_H

#include "tui/browser/browser.h"

void search_ask(struct browser *browser);

/* Move to the next match (direction 1) or the one before (-1). Asks if there is no search yet. */
void search_again(struct browser *browser, int direction);

void search_ask_filter(struct browser *browser);

#endif
