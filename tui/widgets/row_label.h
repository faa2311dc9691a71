/* The end of a row's line: its name, whether it is inlined, new or gone, and its process group. */
#ifndef TUI_WIDGETS_ROW_LABEL_H
#define TUI_WIDGETS_ROW_LABEL_H

#include "report/table/columns.h"
#include "tui/screen/canvas.h"

/* The columns that a name should have before anything else is given room. */
enum { ROW_LABEL_WIDTH = 28 };

/* Takes the rest of the line, and ends it. is_found highlights the name. */
void row_label_draw(struct canvas *canvas, const struct line *line, bool is_compared,
		    bool with_owner, bool is_found);

#endif
