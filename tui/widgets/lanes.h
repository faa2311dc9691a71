/* The time line's picture: an axis, the marks, a lane for each thread group, and the slice. */
#ifndef TUI_WIDGETS_LANES_H
#define TUI_WIDGETS_LANES_H

#include "report/aggregate/activity.h"
#include "report/profile/profile.h"
#include "tui/screen/canvas.h"

enum { LANES_OTHER_LINES = 3 }; /* the axis, the marks and the slice */

/* Start from zeroes. */
struct lanes {
	struct activity activity;
	ARRAY(char *) titles;
	uint32_t *lane_of_thread;
	struct query query; /* whose threads they are */
	size_t most, title_width;
};

/*
 * Fit a range of time to a width and to at most so many lanes, for the threads that pass the
 * query's filter. The trace is read only if something changed. After a failure the lanes are empty.
 */
enum vsp_status lanes_update(struct lanes *lanes, const struct trace *trace, struct query query,
			     uint64_t start_ns, uint64_t end_ns, size_t width, size_t most,
			     struct fault *failure);
void lanes_release(struct lanes *lanes);

/* The first stretch of a slice, across any marks that cut it into phases. Empty if there is none.
 */
struct span lanes_first_stretch(const struct slice *slice);

/* The columns on the left of a screen that wide, before time begins. */
size_t lanes_title_width(size_t width);
void lanes_draw_axis(const struct activity *activity, size_t title_width, struct canvas *canvas);

/* cursor_ns lies within the range. */
void lanes_draw(const struct lanes *lanes, const struct profile *profile, uint64_t cursor_ns,
		struct canvas *canvas);

#endif
