/* The curses attributes for each style of text and for the flame graph's backgrounds. */
#ifndef TUI_SCREEN_COLOURS_H
#define TUI_SCREEN_COLOURS_H

#include "report/text/page.h"
#include "tui/screen/curses_api.h"

/* Once curses has started. Under NO_COLOR, or on a terminal with too few, none are used. */
void colours_start(void);

attr_t colours_style(enum style style);

/* For text that matches the search. */
attr_t colours_found(void);

enum tint { TINT_WARM, TINT_FOUND, TINT_MORE, TINT_LESS, TINT_QUIET, TINT_INLINED };

/* Dark text on a background, which variety may shade. 0 if there are no colours. */
attr_t colours_tint(enum tint tint, uint32_t variety);

#endif
