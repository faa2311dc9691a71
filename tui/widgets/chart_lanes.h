/* The flame charts of the threads that fit on the screen, one below another. */
#ifndef TUI_WIDGETS_CHART_LANES_H
#define TUI_WIDGETS_CHART_LANES_H

#include "report/profile/chart.h"
#include "tui/screen/canvas.h"

enum { MOST_CHART_LANES = 12 };

/* The range of time on the screen, and the cursor, which lies within it. */
struct chart_cursor {
	uint64_t start_ns, end_ns, time_ns;
	uint32_t thread, level;
};

struct chart_lane {
	struct chart chart; /* without cells if its reading did not finish */
	size_t top, rows; /* the screen's line with its waits, and the lines of calls below that */
	uint32_t first_level; /* of those lines */
};

/* Start from zeroes. */
struct chart_lanes {
	ARRAY(uint32_t) threads; /* those that pass the filter, and have events in the range */
	size_t first, chosen;	 /* indexes of those: the first on the screen, and the cursor's */
	struct chart_lane all[MOST_CHART_LANES];
	size_t count;
	struct chart_frame frame; /* its times and columns are those of every lane */
	struct query query;
	size_t title_width;
};

/* How many columns of a width are left for time. */
size_t chart_lanes_columns(size_t width);

/*
 * Fit the lanes to the rest of a canvas, around the cursor's. Only what has changed is read. The
 * trace must have a chunk.
 */
enum vsp_status chart_lanes_update(struct chart_lanes *lanes, const struct trace *trace,
				   const struct query *query, const struct chart_cursor *cursor,
				   const struct canvas *canvas, struct fault *failure);
void chart_lanes_release(struct chart_lanes *lanes);

static inline const struct chart *chart_lanes_chosen(const struct chart_lanes *lanes)
{
	return &lanes->all[lanes->chosen - lanes->first].chart;
}

static inline size_t chart_lanes_column(const struct chart_lanes *lanes, uint64_t time_ns)
{
	struct activity scale = chart_scale(&lanes->frame);

	return activity_column(&scale, time_ns);
}

/* chart_drawing.c. The axis and the marks take the first two lines. */
enum { CHART_OTHER_LINES = 2 };
void chart_lanes_draw(const struct chart_lanes *lanes, const struct trace *trace,
		      const struct chart_cursor *cursor, const char *search, struct canvas *canvas);

#endif
