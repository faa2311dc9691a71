/* Slices to the slowest call of the selected function, and then to its next slowest. */
#ifndef TUI_ACTIONS_SLOWEST_H
#define TUI_ACTIONS_SLOWEST_H

#include "tui/browser/browser.h"

void slowest_show(struct browser *browser);

#endif
