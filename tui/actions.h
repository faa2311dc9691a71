/* What a key does: the view has the first say, and then the browser as a whole. */
#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/browser.h"

void actions_take_key(struct browser *browser, int key);

#endif
