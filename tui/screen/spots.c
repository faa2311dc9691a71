/* Keeps the spots of the screen as it was last drawn, and finds the one under the mouse. */
#include "tui/screen/spots.h"

#include "common/array.h"

static struct {
	ARRAY(struct spot) all;
	size_t first, cursor, end; /* of the list that is being drawn */
	size_t top;		   /* the line of its first row, or SIZE_MAX */
	struct mouse mouse;
	size_t value;
} spots;

void spots_clear(void)
{
	spots.all.count = 0;
	spots_begin_rows(0, 0, 0);
}

void spots_add(struct spot spot)
{
	array_push(spots.all, spot);
}

void spots_begin_rows(size_t first, size_t cursor, size_t end)
{
	spots.first = first;
	spots.cursor = cursor;
	spots.end = end;
	spots.top = SIZE_MAX;
}

void spots_place_cursor(size_t y)
{
	spots.top = y - (spots.cursor - spots.first);
}

static enum action click(struct mouse mouse)
{
	bool is_on_row = mouse.y >= spots.top && mouse.y - spots.top < spots.end - spots.first;

	spots.value = spots.first + mouse.y - spots.top;
	for (size_t i = spots.all.count; i--;) {
		const struct spot *spot = &spots.all.items[i];

		if (mouse.y - spot->top >= spot->height || mouse.x - spot->left >= spot->width)
			continue;
		/* A fold marker is about its row. */
		if (spot->action != ACTION_FOLD_ROW && spot->action != ACTION_UNFOLD_ROW)
			spots.value = spot->value;
		return spot->action;
	}
	return is_on_row ? ACTION_POINT : ACTION_NONE;
}

enum action spots_action(int key)
{
	static const enum action actions[] = {
		[MOUSE_RIGHT_CLICK] = ACTION_BACK,	  [MOUSE_WHEEL_UP] = ACTION_WHEEL_UP,
		[MOUSE_WHEEL_DOWN] = ACTION_WHEEL_DOWN,	  [MOUSE_WHEEL_LEFT] = ACTION_WHEEL_LEFT,
		[MOUSE_WHEEL_RIGHT] = ACTION_WHEEL_RIGHT,
	};

	if (!key_is_mouse(key))
		return keys_action(key);
	spots.mouse = mouse_of(key);
	return spots.mouse.deed == MOUSE_CLICK ? click(spots.mouse) : actions[spots.mouse.deed];
}

struct mouse spots_mouse(void)
{
	return spots.mouse;
}

size_t spots_value(void)
{
	return spots.value;
}
