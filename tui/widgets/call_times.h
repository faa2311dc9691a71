/* What is said of one row beyond its line. */
#ifndef TUI_WIDGETS_CALL_TIMES_H
#define TUI_WIDGETS_CALL_TIMES_H

#include "tui/model/rowset.h"
#include "tui/screen/canvas.h"

/* A function's or a module's pane, which it takes from the bottom of the canvas if there is room.
 */
void detail_draw(struct canvas *canvas, const struct line *line);

/* One line: how the totals of a compared profile have changed. */
void detail_draw_totals(struct canvas *canvas, const struct profile *profile, enum time_kind kind);

#endif
