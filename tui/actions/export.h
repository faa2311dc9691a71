/* Writes the current view's table to a CSV or XML file, whose name it asks for. */
#ifndef TUI_ACTIONS_EXPORT_H
#define TUI_ACTIONS_EXPORT_H

#include "tui/browser/browser.h"

void export_ask(struct browser *browser);

#endif
