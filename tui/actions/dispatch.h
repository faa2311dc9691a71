/* What a key does: the view has the first say, and then the browser as a whole. */
#ifndef TUI_ACTIONS_DISPATCH_H
#define TUI_ACTIONS_DISPATCH_H

#include "tui/browser/browser.h"

void actions_take_key(struct browser *browser, int key);

#endif
