/* The time line's picture: an axis, the marks, a lane for each thread group, and the slice. */
#ifndef TUI_WIDGETS_LANES_H
#define TUI_WIDGETS_LANES_H

#include "report/aggregate/activity.h"
#include "tui/browser/browser.h"

enum { LANES_FRAME_LINES = 3 }; /* those that are not lanes */

/* Start from zeroes. */
struct lanes {
	struct activity activity;
	ARRAY(char *) titles;
	uint32_t *lane_of_thread;
	struct query query; /* whose threads they are */
	size_t most, title_width;
};

/* Fit a range of time to a width and to so many lanes, measuring again only if something changed.
 */
void lanes_update(struct lanes *lanes, struct browser *browser, uint64_t start_ns, uint64_t end_ns,
		  size_t width, size_t most);
void lanes_release(struct lanes *lanes);

/* cursor_ns lies within the range. */
void lanes_draw(const struct lanes *lanes, const struct profile *profile, uint64_t cursor_ns,
		struct canvas *canvas);

/* The index of the first mark that is not before a time. */
size_t marks_from(const struct trace *trace, uint64_t time_ns);

#endif
