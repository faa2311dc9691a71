/* What the mouse has done, as a key, so that it takes its turn among those that are typed. */
#ifndef TUI_SCREEN_MOUSE_H
#define TUI_SCREEN_MOUSE_H

#include <stdbool.h>
#include <stddef.h>

enum mouse_deed {
	MOUSE_CLICK,
	MOUSE_RIGHT_CLICK,
	MOUSE_WHEEL_UP,
	MOUSE_WHEEL_DOWN,
	MOUSE_WHEEL_LEFT,
	MOUSE_WHEEL_RIGHT,
};

struct mouse {
	enum mouse_deed deed;
	size_t y, x; /* on the screen, from 0 */
};

/* From the numbers of xterm's report of a press. NO_KEY for one that means nothing here. */
int mouse_key(unsigned button, unsigned column, unsigned line);

bool key_is_mouse(int key);
struct mouse mouse_of(int key);

#endif
