/* Packs a report of the mouse into a number that is above every character. */
#include "tui/screen/mouse.h"

#include "tui/screen/input.h"

enum { PLACE_BITS = 12, PLACES = 1 << PLACE_BITS, FIRST_MOUSE_KEY = 1 << 30 };

/* The bits of a report's button. */
enum {
	LEFT = 0,
	RIGHT = 2,
	WITH_SHIFT = 4,
	WITH_ALT = 8,
	WITH_CONTROL = 16,
	WHEEL = 64,
	WHEELS = 4
};

int mouse_key(unsigned button, unsigned column, unsigned line)
{
	unsigned bare = button & ~(unsigned)(WITH_SHIFT | WITH_ALT | WITH_CONTROL), deed;

	if (bare == LEFT || bare == RIGHT)
		deed = bare == LEFT ? MOUSE_CLICK : MOUSE_RIGHT_CLICK;
	else if (bare - WHEEL < WHEELS)
		deed = MOUSE_WHEEL_UP + bare - WHEEL;
	else
		return NO_KEY;
	/* Most mice have one wheel, which any of these keys turns sideways. */
	if (bare != button && (deed == MOUSE_WHEEL_UP || deed == MOUSE_WHEEL_DOWN))
		deed += MOUSE_WHEEL_LEFT - MOUSE_WHEEL_UP;
	if (column - 1 >= PLACES || line - 1 >= PLACES)
		return NO_KEY;
	return FIRST_MOUSE_KEY + (int)((deed * PLACES + line - 1) * PLACES + column - 1);
}

bool key_is_mouse(int key)
{
	return key >= FIRST_MOUSE_KEY;
}

struct mouse mouse_of(int key)
{
	size_t packed = (size_t)(key - FIRST_MOUSE_KEY);

	return (struct mouse){ (enum mouse_deed)(packed / PLACES / PLACES),
			       packed / PLACES % PLACES, packed % PLACES };
}
