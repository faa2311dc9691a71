/* Draws a row's name, and shortens it and its process group to fit the line. */
#include "tui/widgets/row_label.h"

#include "common/text.h"
#include "report/table/notes.h"
#include "tui/model/rowset.h"
#include "tui/model/titles.h"

#include <stdlib.h>
#include <string.h>

enum { OWNER_WIDTH = 10 };

#define SHORT_INLINED_NOTE " (i)"

void row_label_draw(struct canvas *canvas, const struct line *line, bool is_compared,
		    bool with_owner, bool is_found)
{
	const char *status = !is_compared ? "" : !line->row ? " gone" : !line->before ? " new" : "";
	bool is_group = line_own_row(line)->function == NO_INDEX;
	char *title = title_of_group(line), *owner = must_format(" in %s", title);
	char *name = must(text_clean(is_group	    ? title :
				     line->function ? line->function->name :
						      line->name,
				     TEXT_TERMINAL));
	size_t room = size_less(canvas_room(canvas), strlen(status));
	char *long_note = row_note(line->function, line->row, room);
	const char *note = long_note;

	if (line->function && line->function->is_inlined &&
	    text_width(name) + strlen(note) > room && room < ROW_LABEL_WIDTH)
		note = SHORT_INLINED_NOTE;
	room = size_less(room, text_width(note));
	if (with_owner && room > ROW_LABEL_WIDTH)
		room -= OWNER_WIDTH;
	canvas->forced = is_found ? colours_found() : 0;
	page_function(&canvas->page,
		      is_group	? STYLE_STRONG :
		      line->row ? STYLE_PLAIN :
				  STYLE_FAINT,
		      room, name);
	canvas->forced = 0;
	canvas->page.owed_spaces = 0;
	page_left(&canvas->page, STYLE_FAINT, 0, note);
	page_left(&canvas->page, line->row ? STYLE_WARNING : STYLE_BUSY, 0, status);
	if (with_owner && text_width(owner) > canvas_room(canvas) &&
	    !line->profile->query.cut.by_mark)
		owner[strlen(" in ") + strlen(line->process.label)] = 0;
	if (with_owner && canvas_room(canvas) >= OWNER_WIDTH)
		page_left(&canvas->page, STYLE_FAINT, canvas_room(canvas), owner);
	page_end_line(&canvas->page);
	free(long_note);
	free(name);
	free(owner);
	free(title);
}
