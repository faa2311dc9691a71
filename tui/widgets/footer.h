/* The screen's last line, and the hints about keys that it usually shows. */
#ifndef TUI_WIDGETS_FOOTER_H
#define TUI_WIDGETS_FOOTER_H

#include "tui/screen/canvas.h"
#include "tui/screen/keys.h"

/* A key and what it does here. An array of hints ends with ACTION_NONE. */
struct hint {
	enum action action;
	const char *text;
};

/* Make the last line blank, and a canvas of it. */
void footer_begin(struct canvas *footer);

/* Draw as many hints as leave reserved columns free. */
void footer_hints(struct canvas *footer, const struct hint *hints, size_t reserved);

#endif
