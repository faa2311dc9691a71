/* The lines of source in which samples fell, as rows of the screen. */
#ifndef TUI_WIDGETS_HOT_LINES_H
#define TUI_WIDGETS_HOT_LINES_H

#include "report/profile/profile.h"
#include "tui/screen/canvas.h"

/* Samples, their CPU time and their share of whole_ns. Blank if there are none. */
void hot_lines_draw_figures(struct canvas *canvas, uint64_t samples, uint64_t ns,
			    uint64_t whole_ns);
/* The headings of those figures. */
void hot_lines_draw_headings(struct canvas *canvas);

/*
 * Fill the rest of the canvas with the hottest lines of a row of profile->functions. A line of
 * inlined code is shown in its own file.
 */
void hot_lines_draw_of(struct canvas *canvas, const struct profile *profile, const struct row *row);

#endif
