/*
 * What a click on each part of the screen stands for. Whatever draws a thing notes its spot, so a
 * view gets the mouse as actions, as it gets the keys.
 */
#ifndef TUI_SCREEN_SPOTS_H
#define TUI_SCREEN_SPOTS_H

#include "tui/screen/keys.h"
#include "tui/screen/mouse.h"

struct spot {
	size_t top, left, height, width;
	enum action action;
	size_t value; /* which row, frame, column of figures or tab */
};

/* As the screen is erased. */
void spots_clear(void);
/* It covers those that were added before. */
void spots_add(struct spot spot);

/*
 * A list has one row on each line. These two say which rows are shown, and then on which line of
 * the screen the cursor's is. That gives every row a spot, with ACTION_POINT.
 */
void spots_begin_rows(size_t first, size_t cursor, size_t end);
void spots_place_cursor(size_t y);

/* What a key or the mouse stands for. */
enum action spots_action(int key);

/* After spots_action for the mouse: where it was, and the value of its spot. */
struct mouse spots_mouse(void);
size_t spots_value(void);

#endif
