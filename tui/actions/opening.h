/* The browser's start. These return false if the user cancels, and end the program on a failure. */
#ifndef TUI_ACTIONS_OPENING_H
#define TUI_ACTIONS_OPENING_H

#include "tui/browser/browser.h"

/* The request's files, and the baseline's, if it has any. */
bool opening_open_files(struct browser *browser, struct filter baselines);

/* Show a view; or if the option /slowest is given, that call, with the view one step back. */
bool opening_show(struct browser *browser, const struct view *view,
		  const struct given_option *slowest);

#endif
