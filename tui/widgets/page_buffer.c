/* Keeps each line of a page as the styled texts that it was written in, and draws them later. */
#include "tui/widgets/page_buffer.h"

#include "tui/model/match.h"

#include <stdlib.h>
#include <string.h>

static void put(struct page *page, enum style style, const char *clean, size_t bytes)
{
	struct page_buffer *buffer = (struct page_buffer *)page;

	array_push(buffer->texts, (struct page_buffer_text){ must(strndup(clean, bytes)),
							     page->owed_spaces, style });
}

static void end_line(struct page *page)
{
	struct page_buffer *buffer = (struct page_buffer *)page;

	array_push(buffer->lines, (struct page_buffer_line){ buffer->texts.count, page->subject });
}

void page_buffer_init(struct page_buffer *buffer, size_t width)
{
	static const struct page_device device = { put, end_line };

	*buffer = (struct page_buffer){ 0 };
	page_init_device(&buffer->page, &device, width);
}

void page_buffer_release(struct page_buffer *buffer)
{
	array_each(text, buffer->texts)
		free(text->clean);
	free(buffer->texts.items);
	free(buffer->lines.items);
	*buffer = (struct page_buffer){ 0 };
}

static size_t first_text(const struct page_buffer *buffer, size_t line)
{
	return line ? buffer->lines.items[line - 1].end : 0;
}

void page_buffer_draw_line(const struct page_buffer *buffer, size_t line, struct canvas *canvas,
			   const char *search)
{
	for (size_t i = first_text(buffer, line); i < buffer->lines.items[line].end; i++) {
		const struct page_buffer_text *text = &buffer->texts.items[i];

		page_skip(&canvas->page, text->spaces);
		canvas_put(canvas,
			   match_text(search, text->clean) ? colours_found() :
							     colours_style(text->style),
			   text->clean);
	}
	page_end_line(&canvas->page);
}

bool page_buffer_line_matches(const struct page_buffer *buffer, size_t line, const char *search)
{
	for (size_t i = first_text(buffer, line); i < buffer->lines.items[line].end; i++)
		if (match_text(search, buffer->texts.items[i].clean))
			return true;
	return false;
}
