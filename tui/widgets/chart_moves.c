/* Steps from call to call among those on the screen, and pans and zooms. */
#include "tui/widgets/chart_moves.h"

#include "tui/screen/spots.h"

enum { MARGIN_FRACTION = 8, WHEEL_FRACTION = 8 };

static uint64_t length_of(const struct chart_cursor *cursor)
{
	return cursor->end_ns - cursor->start_ns;
}

void chart_set_range(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t start_ns,
		     uint64_t length_ns)
{
	length_ns = least_size(length_ns, bounds.run_ns);
	length_ns = length_ns > bounds.columns ? length_ns : bounds.columns;
	cursor->start_ns = least_size(start_ns, size_less(bounds.run_ns, length_ns));
	cursor->end_ns = cursor->start_ns + length_ns;
	cursor->time_ns = least_size(cursor->time_ns, cursor->end_ns - 1);
	cursor->time_ns = cursor->time_ns > cursor->start_ns ? cursor->time_ns : cursor->start_ns;
}

void chart_zoom_to(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t start_ns,
		   uint64_t end_ns)
{
	uint64_t length_ns = size_less(least_size(end_ns, bounds.run_ns), start_ns);
	uint64_t margin_ns = length_ns / MARGIN_FRACTION;

	margin_ns += size_less(bounds.columns, length_ns + 2 * margin_ns) / 2;
	chart_set_range(cursor, bounds, size_less(start_ns, margin_ns), length_ns + 2 * margin_ns);
}

void chart_go_to(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t time_ns)
{
	cursor->time_ns = time_ns;
	if (time_ns < cursor->start_ns || time_ns >= cursor->end_ns)
		chart_set_range(cursor, bounds, size_less(time_ns, length_of(cursor) / 2),
				length_of(cursor));
}

/* The time at fixed_ns stays where it is on the screen. */
static void zoom(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t fixed_ns,
		 bool inwards)
{
	uint64_t before_ns = fixed_ns - cursor->start_ns, was_ns = cursor->time_ns;

	if (inwards && length_of(cursor) <= bounds.columns)
		return;
	chart_set_range(cursor, bounds,
			size_less(fixed_ns, inwards ? before_ns / 2 : before_ns * 2),
			inwards ? (length_of(cursor) + 1) / 2 : length_of(cursor) * 2);
	if (cursor->time_ns != was_ns)
		chart_go_to(cursor, bounds, fixed_ns);
}

static void pan(struct chart_cursor *cursor, struct chart_bounds bounds, uint64_t ns, bool later)
{
	chart_set_range(cursor, bounds,
			later ? cursor->start_ns + ns : size_less(cursor->start_ns, ns),
			length_of(cursor));
}

/* The column after the last of the call that is in this one, going by step. It may be -1. */
static size_t column_past(const struct chart *chart, uint32_t level, size_t column, size_t step)
{
	const struct chart_call *call = chart_call_at(chart, level, column);

	do
		column += step;
	while (call && chart_call_at(chart, level, column) == call);
	return column;
}

/* To the middle of the next call at this level. If the screen has none, it moves on by half. */
static void step_along(struct chart_cursor *cursor, struct chart_bounds bounds,
		       const struct chart_lanes *lanes, bool later)
{
	const struct chart *chart = chart_lanes_chosen(lanes);
	size_t step = later ? 1 : SIZE_MAX;
	size_t column =
		column_past(chart, cursor->level, chart_lanes_column(lanes, cursor->time_ns), step);

	while (column < bounds.columns && !chart_call_at(chart, cursor->level, column))
		column += step;
	if (column < bounds.columns)
		cursor->time_ns = chart_instant_ns(
			&lanes->frame,
			(column + column_past(chart, cursor->level, column, step) - step) / 2);
	else
		pan(cursor, bounds, length_of(cursor) / 2, later);
}

void chart_go_to_first_call(struct chart_cursor *cursor, const struct chart_lanes *lanes)
{
	size_t column = chart_lanes_column(lanes, cursor->time_ns);

	while (column < lanes->frame.columns &&
	       !chart_call_at(chart_lanes_chosen(lanes), cursor->level, column))
		column++;
	if (column < lanes->frame.columns)
		cursor->time_ns = chart_instant_ns(&lanes->frame, column);
}

static void step_thread(struct chart_cursor *cursor, const struct chart_lanes *lanes, bool down)
{
	size_t index = lanes->chosen + (down ? 1 : SIZE_MAX);

	if (index < lanes->threads.count) {
		cursor->thread = lanes->threads.items[index];
		cursor->level = 0;
	}
}

/* To the callee at the cursor, or else to the widest, or else to the next thread. */
static void step_down(struct chart_cursor *cursor, const struct chart_lanes *lanes)
{
	const struct chart *chart = chart_lanes_chosen(lanes);
	size_t column = chart_lanes_column(lanes, cursor->time_ns), widest = 0;
	size_t end = column_past(chart, cursor->level, column, 1);
	uint32_t below = cursor->level + 1;

	if (chart_call_at(chart, below, column)) {
		cursor->level = below;
		return;
	}
	for (size_t left = column_past(chart, cursor->level, column, SIZE_MAX) + 1, right;
	     left < end; left = right) {
		right = column_past(chart, below, left, 1);
		if (chart_call_at(chart, below, left) && right - left > widest) {
			widest = right - left;
			cursor->time_ns = chart_instant_ns(&lanes->frame, left + widest / 2);
		}
	}
	if (widest)
		cursor->level = below;
	else
		step_thread(cursor, lanes, true);
}

static void step_up(struct chart_cursor *cursor, const struct chart_lanes *lanes)
{
	if (cursor->level)
		cursor->level--;
	else
		step_thread(cursor, lanes, false);
}

static void point(struct chart_cursor *cursor, const struct chart_lanes *lanes, struct mouse mouse)
{
	for (const struct chart_lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++) {
		if (mouse.y - lane->top > lane->rows)
			continue;
		cursor->thread = lane->chart.frame.thread;
		cursor->level = lane->first_level + (uint32_t)size_less(mouse.y - lane->top, 1);
	}
	if (mouse.x - lanes->title_width < lanes->frame.columns)
		cursor->time_ns = chart_instant_ns(&lanes->frame, mouse.x - lanes->title_width);
}

/* Over the calls it zooms, and over the threads' names it scrolls. */
static void turn_wheel(struct chart_cursor *cursor, struct chart_bounds bounds,
		       const struct chart_lanes *lanes, bool is_up)
{
	size_t column = spots_mouse().x - lanes->title_width;

	if (column < bounds.columns)
		zoom(cursor, bounds, chart_instant_ns(&lanes->frame, column), is_up);
	else
		(is_up ? step_up : step_down)(cursor, lanes);
}

bool chart_move(struct chart_cursor *cursor, struct chart_bounds bounds,
		const struct chart_lanes *lanes, enum action action)
{
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		step_along(cursor, bounds, lanes, action == ACTION_RIGHT);
	else if (action == ACTION_UP || action == ACTION_DOWN)
		(action == ACTION_UP ? step_up : step_down)(cursor, lanes);
	else if (action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
		step_thread(cursor, lanes, action == ACTION_PAGE_DOWN);
	else if (action == ACTION_HOME || action == ACTION_END)
		chart_go_to(cursor, bounds,
			    action == ACTION_HOME ? 0 : size_less(bounds.run_ns, 1));
	else if (action == ACTION_OPEN || action == ACTION_CLOSE)
		zoom(cursor, bounds, cursor->time_ns, action == ACTION_OPEN);
	else if (action == ACTION_CLOSE_ALL)
		chart_set_range(cursor, bounds, 0, bounds.run_ns);
	else if (action == ACTION_POINT_AT)
		point(cursor, lanes, spots_mouse());
	else if (action == ACTION_WHEEL_UP || action == ACTION_WHEEL_DOWN)
		turn_wheel(cursor, bounds, lanes, action == ACTION_WHEEL_UP);
	else if (action == ACTION_WHEEL_LEFT || action == ACTION_WHEEL_RIGHT)
		pan(cursor, bounds, length_of(cursor) / WHEEL_FRACTION,
		    action == ACTION_WHEEL_RIGHT);
	else
		return false;
	return true;
}
