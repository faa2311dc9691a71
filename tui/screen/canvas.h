/* A rectangle of the screen that is written to as a page. What falls outside it is not drawn. */
#ifndef TUI_SCREEN_CANVAS_H
#define TUI_SCREEN_CANVAS_H

#include "tui/screen/colours.h"
#include "tui/screen/glyphs.h"
#include "tui/screen/keys.h"
#include "tui/screen/sizes.h"

struct canvas {
	struct page page;
	size_t top, left, height, width;
	size_t y, x;	  /* of the next text, within the rectangle */
	bool is_selected; /* the line being drawn is the selected one */
	attr_t forced;	  /* used in place of any style, unless it is 0 */
};

void canvas_init(struct canvas *canvas, size_t top, size_t left, size_t height, size_t width);

/* The last lines of the screen, made blank. */
void canvas_init_bottom(struct canvas *canvas, size_t lines);

/* For text that needs no cleaning: our own, or a result of text_clean. */
void canvas_put(struct canvas *canvas, attr_t attributes, const char *clean);
void canvas_repeat(struct canvas *canvas, attr_t attributes, const char *clean, size_t count);

/* Say what a click on the next so many columns stands for. */
void canvas_add_spot(const struct canvas *canvas, size_t width, enum action action, size_t value);
/* The marker of a row that a click can fold or unfold. */
void canvas_put_fold(struct canvas *canvas, attr_t attributes, bool is_open);

/* A horizontal rule across the canvas, with its title drawn between these two calls. */
void canvas_begin_rule(struct canvas *canvas);
void canvas_end_rule(struct canvas *canvas);

/* A paragraph that says why there is nothing to show. */
void canvas_explain(struct canvas *canvas, const char *format, ...) PRINTF(2, 3);

/* The columns left on this line, and the lines left from this one on. */
size_t canvas_room(const struct canvas *canvas);
size_t canvas_lines(const struct canvas *canvas);

#endif
