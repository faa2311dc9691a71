/* A page that is kept, so that it can be scrolled and searched without being worked out again. */
#ifndef TUI_WIDGETS_PAGE_BUFFER_H
#define TUI_WIDGETS_PAGE_BUFFER_H

#include "common/array.h"
#include "tui/screen/canvas.h"

struct sheet_text {
	char *clean;
	size_t spaces; /* before it */
	enum style style;
};

struct sheet_line {
	size_t end; /* of its texts */
	const struct row *subject;
};

struct sheet {
	struct page page;
	ARRAY(struct sheet_text) texts;
	ARRAY(struct sheet_line) lines;
};

/* Of a zeroed or released one. */
void sheet_init(struct sheet *sheet, size_t width);
void sheet_release(struct sheet *sheet);

/* Texts that hold search are highlighted. It may be empty. */
void sheet_draw_line(const struct sheet *sheet, size_t line, struct canvas *canvas,
		     const char *search);
bool sheet_line_matches(const struct sheet *sheet, size_t line, const char *search);

#endif
