/* A cursor among rows, and which of them are on the screen. Start from zeroes. */
#ifndef TUI_WIDGETS_SCROLLER_H
#define TUI_WIDGETS_SCROLLER_H

#include "tui/screen/keys.h"

struct list {
	size_t count, cursor, top, height;
};

/* Whether the action is one of those that move a cursor up or down. */
bool list_move(struct list *list, enum action action);

/* Scroll as little as shows the cursor, or to the middle if it is far off. Returns the end row. */
size_t list_fit(struct list *list, size_t height);

/* Move to the next row that matches, wrapping round. A direction of 0 begins at the cursor. */
bool list_find(struct list *list, int direction,
	       bool (*matches)(const struct list *list, const char *search, size_t row),
	       const char *search);

#endif
