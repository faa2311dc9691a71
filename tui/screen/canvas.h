/* A rectangle of the screen, as a page. What falls outside it is not drawn. */
#ifndef TUI_SCREEN_CANVAS_H
#define TUI_SCREEN_CANVAS_H

#include "tui/screen/terminal.h"

struct canvas {
	struct page page;
	size_t top, left, height, width;
	size_t y, x;	  /* of the next text, within it */
	bool is_selected; /* this line is */
	attr_t forced;	  /* in place of any style, unless it is 0 */
};

void canvas_init(struct canvas *canvas, size_t top, size_t left, size_t height, size_t width);

/* Text that is known to be clean. */
void canvas_put(struct canvas *canvas, attr_t attributes, const char *clean);
void canvas_repeat(struct canvas *canvas, attr_t attributes, const char *clean, size_t count);

/* The columns left on this line, and the lines left from this one on. */
size_t canvas_room(const struct canvas *canvas);
size_t canvas_lines(const struct canvas *canvas);

/* The first where the locale can print it, and else the second. */
const char *glyph(const char *unicode, const char *ascii);

/* A character that is filled from below by so many eighths, from 0 to 8. */
const char *glyph_level(unsigned eighths);

/* What stands before the heading that rows are sorted by. */
const char *glyph_order(bool falls);

static inline size_t least_size(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* a less b, or 0. */
static inline size_t size_less(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

#endif
