/* The line that stands for idle threads, below a tree or a flame graph. */
#ifndef TUI_WIDGETS_IDLE_LINE_H
#define TUI_WIDGETS_IDLE_LINE_H

#include "report/profile/idle_threads.h"
#include "tui/screen/canvas.h"

/* On the canvas's current line, which it ends. */
void idle_line_draw(struct canvas *canvas, const struct idle_line *idle);

#endif
