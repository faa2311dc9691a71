/* Keeps each line as the styled pieces that it was written in. */
#include "tui/widgets/page_buffer.h"

#include "tui/model/match.h"

#include <stdlib.h>
#include <string.h>

static void put(struct page *page, enum style style, const char *clean, size_t bytes)
{
	struct sheet *sheet = (struct sheet *)page;

	array_push(sheet->texts,
		   (struct sheet_text){ must(strndup(clean, bytes)), page->owed_spaces, style });
}

static void end_line(struct page *page)
{
	struct sheet *sheet = (struct sheet *)page;

	array_push(sheet->lines, (struct sheet_line){ sheet->texts.count, page->subject });
}

void sheet_init(struct sheet *sheet, size_t width)
{
	static const struct page_device device = { put, end_line };

	*sheet = (struct sheet){ 0 };
	page_init_device(&sheet->page, &device, width);
}

void sheet_release(struct sheet *sheet)
{
	array_each(text, sheet->texts)
		free(text->clean);
	free(sheet->texts.items);
	free(sheet->lines.items);
	*sheet = (struct sheet){ 0 };
}

static size_t first_text(const struct sheet *sheet, size_t line)
{
	return line ? sheet->lines.items[line - 1].end : 0;
}

void sheet_draw_line(const struct sheet *sheet, size_t line, struct canvas *canvas,
		     const char *search)
{
	for (size_t i = first_text(sheet, line); i < sheet->lines.items[line].end; i++) {
		const struct sheet_text *text = &sheet->texts.items[i];

		page_skip(&canvas->page, text->spaces);
		canvas_put(canvas,
			   match_text(search, text->clean) ? terminal_found() :
							     terminal_style(text->style),
			   text->clean);
	}
	page_end_line(&canvas->page);
}

bool sheet_line_matches(const struct sheet *sheet, size_t line, const char *search)
{
	for (size_t i = first_text(sheet, line); i < sheet->lines.items[line].end; i++)
		if (match_text(search, sheet->texts.items[i].clean))
			return true;
	return false;
}
