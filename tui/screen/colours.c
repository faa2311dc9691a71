/*
 * Sets up curses' colour pairs. Text keeps the terminal's own background, so that it reads on light
 * and dark ones.
 */
#include "tui/screen/colours.h"

#include "common/array.h"

#include <stdlib.h>

enum { SHADES = 6 };
enum { PAIR_WARNING = 1, PAIR_BUSY, PAIR_WAITING, PAIR_TINTS };

static bool is_in_colour;

void colours_start(void)
{
	static const short shades[][SHADES] = {
		[TINT_WARM] = { 215, 221, 216, 222, 209, 223 },
		[TINT_FOUND] = { 213, 213, 213, 213, 213, 213 },
		[TINT_MORE] = { 224, 217, 217, 210, 210, 203 },
		[TINT_LESS] = { 194, 157, 157, 120, 120, 83 },
		[TINT_QUIET] = { 250, 250, 250, 250, 250, 250 },
		[TINT_INLINED] = { 116, 152, 117, 153, 123, 159 },
	};
	static const short basic[] = { COLOR_YELLOW, COLOR_MAGENTA, COLOR_RED,
				       COLOR_GREEN,  COLOR_WHITE,   COLOR_CYAN };
	const char *no_colour = getenv("NO_COLOR");

	is_in_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
		       use_default_colors() == OK &&
		       COLOR_PAIRS > PAIR_TINTS + (int)COUNT_OF(basic) * SHADES;
	if (!is_in_colour)
		return;
	init_pair(PAIR_WARNING, COLOR_RED, -1);
	init_pair(PAIR_BUSY, COLOR_GREEN, -1);
	init_pair(PAIR_WAITING, COLOR_CYAN, -1);
	for (int i = 0; i < (int)COUNT_OF(basic) * SHADES; i++) {
		if (COLORS == 256)
			init_pair((short)(PAIR_TINTS + i), 16, shades[i / SHADES][i % SHADES]);
		else
			init_pair((short)(PAIR_TINTS + i), COLOR_BLACK, basic[i / SHADES]);
	}
}

attr_t colours_style(enum style style)
{
	switch (style) {
	case STYLE_STRONG:
		return A_BOLD;
	case STYLE_FAINT:
		return A_DIM;
	case STYLE_WARNING:
		return is_in_colour ? (attr_t)COLOR_PAIR(PAIR_WARNING) : A_BOLD;
	case STYLE_BUSY:
		return is_in_colour ? (attr_t)COLOR_PAIR(PAIR_BUSY) : A_NORMAL;
	case STYLE_WAITING:
		return is_in_colour ? (attr_t)COLOR_PAIR(PAIR_WAITING) : A_NORMAL;
	default:
		return A_NORMAL;
	}
}

attr_t colours_tint(enum tint tint, uint32_t variety)
{
	return is_in_colour ?
		       COLOR_PAIR(PAIR_TINTS + (int)tint * SHADES + (int)(variety % SHADES)) :
		       0;
}

attr_t colours_found(void)
{
	return is_in_colour ? colours_tint(TINT_FOUND, 0) : A_BOLD | A_UNDERLINE;
}
