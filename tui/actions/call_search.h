/* The flame chart's search, which finds calls that are off the screen or too short to see. */
#ifndef TUI_ACTIONS_CALL_SEARCH_H
#define TUI_ACTIONS_CALL_SEARCH_H

#include "tui/browser/browser.h"
#include "tui/widgets/chart_moves.h"

/* As a view's find. selected is the call at the cursor, or NULL. */
bool call_search(struct browser *browser, struct chart_bounds bounds,
		 const struct chart_call *selected, int direction);

#endif
