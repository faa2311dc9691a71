/*
 * Draws a page's text with curses. A selected line is reversed from edge to edge, in the terminal's
 * own two colours.
 */
#include "tui/screen/canvas.h"

#include "common/text.h"
#include "tui/screen/spots.h"

#include <stdlib.h>
#include <string.h>

static void draw(struct canvas *canvas, attr_t attributes, const char *clean)
{
	size_t bytes = text_head_bytes(clean, size_less(canvas->width, canvas->x));

	if (canvas->y < canvas->height && canvas->x < canvas->width && bytes) {
		attrset((int)(canvas->is_selected ? A_REVERSE | (attributes & A_BOLD) :
						    attributes));
		mvaddnstr((int)(canvas->top + canvas->y), (int)(canvas->left + canvas->x), clean,
			  (int)bytes);
	}
	canvas->x += text_width(clean);
}

static void settle_spaces(struct canvas *canvas)
{
	size_t end = canvas->x + canvas->page.owed_spaces;

	while (canvas->is_selected && canvas->x < least_size(end, canvas->width))
		draw(canvas, A_NORMAL, " ");
	canvas->x = end;
	canvas->page.owed_spaces = 0;
}

void canvas_put(struct canvas *canvas, attr_t attributes, const char *clean)
{
	settle_spaces(canvas);
	draw(canvas, attributes, clean);
	canvas->page.has_text = true;
}

void canvas_repeat(struct canvas *canvas, attr_t attributes, const char *clean, size_t count)
{
	while (count--)
		canvas_put(canvas, attributes, clean);
}

/* Reversed, a bar would be a hole in the line. Whole blocks cover their cells, so they keep their
 * colour. */
static void put_selected_bar(struct canvas *canvas, attr_t colour, const char *blocks)
{
	settle_spaces(canvas);
	for (; *blocks; blocks += strlen("█")) {
		canvas->is_selected = strncmp(blocks, "▌", strlen("▌")) > 0;
		draw(canvas, colour, canvas->is_selected ? " " : "█");
	}
	canvas->is_selected = true;
}

static void put(struct page *page, enum style style, const char *clean, size_t bytes)
{
	struct canvas *canvas = (struct canvas *)page;
	char *text = must(strndup(clean, bytes));
	attr_t attributes = canvas->forced ? canvas->forced : colours_style(style);

	if (canvas->is_selected && attributes && (style == STYLE_BUSY || style == STYLE_WAITING) &&
	    !text[strspn(text, "█▉▊▋▌▍▎▏")])
		put_selected_bar(canvas, attributes, text);
	else
		canvas_put(canvas, attributes, text);
	free(text);
}

static void end_line(struct page *page)
{
	struct canvas *canvas = (struct canvas *)page;

	if (canvas->is_selected)
		spots_place_cursor(canvas->top + canvas->y);
	page->owed_spaces = size_less(canvas->width, canvas->x);
	settle_spaces(canvas);
	canvas->y++;
	canvas->x = 0;
	canvas->is_selected = false;
}

void canvas_init(struct canvas *canvas, size_t top, size_t left, size_t height, size_t width)
{
	static const struct page_device device = { put, end_line };

	*canvas = (struct canvas){ .top = top, .left = left, .height = height, .width = width };
	page_init_device(&canvas->page, &device, width);
}

void canvas_init_bottom(struct canvas *canvas, size_t lines)
{
	size_t top = size_less((size_t)LINES, lines);

	move((int)top, 0);
	clrtobot();
	spots_add((struct spot){ top, 0, lines, (size_t)COLS, ACTION_NONE });
	canvas_init(canvas, top, 0, least_size(lines, (size_t)LINES), (size_t)COLS);
}

void canvas_add_spot(const struct canvas *canvas, size_t width, enum action action, size_t value)
{
	if (canvas_lines(canvas))
		spots_add((struct spot){ canvas->top + canvas->y,
					 canvas->left + canvas->x + canvas->page.owed_spaces, 1,
					 width, action, value });
}

void canvas_put_fold(struct canvas *canvas, attr_t attributes, bool is_open)
{
	canvas_add_spot(canvas, text_width(glyph_fold(is_open)),
			is_open ? ACTION_FOLD_ROW : ACTION_UNFOLD_ROW, 0);
	canvas_put(canvas, attributes, glyph_fold(is_open));
}

void canvas_begin_rule(struct canvas *canvas)
{
	canvas_put(canvas, A_DIM, glyph("── ", "-- "));
}

void canvas_end_rule(struct canvas *canvas)
{
	canvas->page.owed_spaces = 1;
	canvas_repeat(canvas, A_DIM, glyph("─", "-"), canvas_room(canvas));
	page_end_line(&canvas->page);
}

void canvas_explain(struct canvas *canvas, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	page_end_line(&canvas->page);
	page_paragraph(&canvas->page, STYLE_PLAIN, "  ", "%s", text);
	free(text);
}

size_t canvas_room(const struct canvas *canvas)
{
	return size_less(canvas->width, canvas->x + canvas->page.owed_spaces);
}

size_t canvas_lines(const struct canvas *canvas)
{
	return size_less(canvas->height, canvas->y);
}
