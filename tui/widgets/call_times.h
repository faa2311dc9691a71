/*
 * The pane that shows how long the single calls of a function or of a module took. Where those were
 * not timed, it shows what the samples saw.
 */
#ifndef TUI_WIDGETS_CALL_TIMES_H
#define TUI_WIDGETS_CALL_TIMES_H

#include "tui/model/rowset.h"
#include "tui/screen/canvas.h"

/* The pane takes its lines from the bottom of the canvas, and is left out if there are too few. */
void call_times_draw(struct canvas *canvas, const struct line *line);

#endif
