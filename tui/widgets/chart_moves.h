/* Moves the flame chart's cursor and its range of time, for a key or the mouse. */
#ifndef TUI_WIDGETS_CHART_MOVES_H
#define TUI_WIDGETS_CHART_MOVES_H

#include "tui/screen/keys.h"
#include "tui/widgets/chart_lanes.h"

/* What a range must fit: the run, and a nanosecond for each column. */
struct chart_bounds {
	uint64_t run_ns;
	size_t columns;
};

/* The cursor is brought within the range. */
void chart_set_range(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t start_ns,
		     uint64_t length_ns);
/* A range around these times, with a margin. */
void chart_zoom_to(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t start_ns,
		   uint64_t end_ns);
/* The range follows, if it must. */
void chart_go_to(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t time_ns);

/* The first that the screen has from the cursor on, at its level. */
void chart_go_to_first_call(struct chart_cursor *cursor, const struct chart_lanes *lanes);

/* Whether the action is one that moves. The lanes must be those of the cursor, as last drawn. */
bool chart_move(struct chart_cursor *cursor, struct chart_bounds bounds,
		const struct chart_lanes *lanes, enum action action);

#endif
