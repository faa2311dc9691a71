/* The lines above every view: what is being shown, and the tabs. */
#ifndef TUI_BROWSER_HEADER_H
#define TUI_BROWSER_HEADER_H

#include "tui/browser/browser.h"

enum { HEADER_LINES = 2 };

void header_draw(const struct browser *browser, struct canvas *canvas);

#endif
