/* A page whose text is kept in memory, so that it can be scrolled and searched. */
#ifndef TUI_WIDGETS_PAGE_BUFFER_H
#define TUI_WIDGETS_PAGE_BUFFER_H

#include "common/array.h"
#include "tui/screen/canvas.h"

struct page_buffer_text {
	char *clean;
	size_t spaces; /* before the text */
	enum style style;
};

struct page_buffer_line {
	size_t end; /* the index after that of its last text */
	const struct row *subject;
};

struct page_buffer {
	struct page page;
	ARRAY(struct page_buffer_text) texts;
	ARRAY(struct page_buffer_line) lines;
};

void page_buffer_init(struct page_buffer *buffer, size_t width);
void page_buffer_release(struct page_buffer *buffer);

/* Texts that hold search are highlighted. It may be empty. */
void page_buffer_draw_line(const struct page_buffer *buffer, size_t line, struct canvas *canvas,
			   const char *search);
bool page_buffer_line_matches(const struct page_buffer *buffer, size_t line, const char *search);

#endif
