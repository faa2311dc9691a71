/* Acts on a key. The current view has the first say, and then the browser as a whole. */
#ifndef TUI_ACTIONS_DISPATCH_H
#define TUI_ACTIONS_DISPATCH_H

#include "tui/browser/browser.h"

void dispatch_key(struct browser *browser, int key);

#endif
