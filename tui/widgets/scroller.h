/* A cursor among rows, and which of the rows are on the screen. Start from zeroes. */
#ifndef TUI_WIDGETS_SCROLLER_H
#define TUI_WIDGETS_SCROLLER_H

#include "tui/screen/keys.h"

struct scroller {
	size_t count, cursor, top, height;
};

/* Whether the action is one of those that move a cursor up or down. */
bool scroller_move(struct scroller *scroller, enum action action);

/*
 * Scroll as little as shows the cursor, or to the middle if it is far off. Returns the end row.
 * Once the cursor's row has been drawn as a selected line, a click can choose any of the rows.
 */
size_t scroller_fit(struct scroller *scroller, size_t height);

/* Move to the next row that matches, wrapping round. A direction of 0 begins at the cursor. */
bool scroller_find(struct scroller *scroller, int direction,
		   bool (*matches)(const void *context, const char *search, size_t row),
		   const void *context, const char *search);

#endif
