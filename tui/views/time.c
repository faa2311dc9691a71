/*
 * The Time view: the time line above a list of the marks. The cursor is on a mark, or at a time
 * between marks.
 */
#include "common/text.h"
#include "common/units.h"
#include "report/table/tables.h"
#include "report/text/summary_tables.h"
#include "tui/actions/slicing.h"
#include "tui/model/mark_search.h"
#include "tui/model/match.h"
#include "tui/screen/spots.h"
#include "tui/views/views.h"
#include "tui/widgets/lanes.h"
#include "tui/widgets/process_lanes.h"
#include "tui/widgets/row_facts.h"
#include "tui/widgets/scroller.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	STATUS_LINES = 2,
	LEAST_LIST_LINES = 5,
	TIME_WIDTH = 15,
	GAP_WIDTH = 10,
	MARKER_WIDTH = 7,
	THREAD_WIDTH = 18,
	LEAST_RANGE_NS = 1000,
	WHEEL_FRACTION = 8,
};

static struct {
	const struct trace *trace;
	struct lanes lanes;
	uint64_t start_ns, end_ns, cursor_ns; /* the range on the screen, and a time within it */
	bool is_on_mark;		      /* the cursor is on the mark at scroller.cursor */
	ARRAY(uint32_t) marks;		      /* those that pass the filter */
	const char *filter;
	struct scroller scroller;
	struct query shown; /* the last query that the cursor has followed */
	size_t picture_end; /* the screen's line below the lanes */
} state;

static uint64_t run_ns(void)
{
	/* A mark may lie at the very end. */
	return state.trace->end_ns + (state.trace->end_ns < UINT64_MAX);
}

static const struct trace_mark *mark_at(size_t row)
{
	return row < state.marks.count ? &state.trace->marks.items[state.marks.items[row]] : NULL;
}

static void set_range(uint64_t start_ns, uint64_t length_ns)
{
	length_ns = least_size(length_ns < LEAST_RANGE_NS ? LEAST_RANGE_NS : length_ns, run_ns());
	state.start_ns = least_size(start_ns, run_ns() - length_ns);
	state.end_ns = state.start_ns + length_ns;
}

static void put_cursor(uint64_t time_ns)
{
	uint64_t length_ns = state.end_ns - state.start_ns;

	state.cursor_ns = least_size(time_ns, run_ns() - 1);
	if (state.cursor_ns < state.start_ns || state.cursor_ns >= state.end_ns)
		set_range(size_less(state.cursor_ns, length_ns / 2), length_ns);
}

/* The list of marks follows, to the last mark that is not after the time. */
static void go_to_time(uint64_t time_ns)
{
	size_t low = 0;

	put_cursor(time_ns);
	for (size_t high = state.marks.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (mark_at(middle)->time_ns <= state.cursor_ns)
			low = middle + 1;
		else
			high = middle;
	}
	state.scroller.cursor = size_less(low, 1);
	state.is_on_mark = low && mark_at(low - 1)->time_ns == state.cursor_ns;
}

static void go_to_listed_mark(void)
{
	state.is_on_mark = mark_at(state.scroller.cursor);
	if (state.is_on_mark)
		put_cursor(mark_at(state.scroller.cursor)->time_ns);
}

static void load(struct browser *browser)
{
	if (state.trace)
		return;
	state.trace = browser->trace;
	set_range(0, run_ns());
}

static void release(void)
{
	lanes_release(&state.lanes);
	array_release(state.marks);
}

static bool mark_matches(const char *pattern, const struct trace_mark *mark)
{
	char id[32];

	snprintf(id, sizeof(id), "%" PRId64, mark->marker);
	return !strcmp(pattern, id) || match_text(pattern, mark->text);
}

static void show(struct browser *browser)
{
	const struct slice *slice = &browser->profile->slice;
	const char *filter = browser_filter(browser);

	if (filter != state.filter) {
		state.marks.count = 0;
		for (uint32_t i = 0; i < state.trace->marks.count; i++)
			if (!*filter || mark_matches(filter, &state.trace->marks.items[i]))
				array_push(state.marks, i);
		state.scroller.count = state.marks.count;
		go_to_time(state.cursor_ns);
		go_to_listed_mark();
	}
	state.filter = filter;
	if (!queries_agree(&state.shown, &browser->place.query) && slice->spans.count &&
	    cut_is_partial(&browser->place.query.cut))
		go_to_time(slice->spans.items[0].start_ns);
	state.shown = browser->place.query;
}

static void draw_count(struct canvas *canvas, uint64_t count, const char *one, const char *many)
{
	canvas_put(canvas, A_NORMAL, figure_count(count).text);
	canvas_put(canvas, A_NORMAL, plural(count, one, many));
}

static void draw_status(const struct browser *browser, struct canvas *canvas)
{
	const struct totals *totals = &browser->profile->totals;
	unsigned unknown = browser->profile->unknown;
	char *lead =
		must_format("At %s ms. In the slice: ", figure_timestamp(state.cursor_ns).text);
	char *waits = row_facts_waits(unknown, totals_blocked_ns(totals), totals->ready_ns);

	canvas_put(canvas, A_NORMAL, lead);
	if (!(unknown & UNKNOWN_CALLS))
		draw_count(canvas, totals->calls, " call, ", " calls, ");
	canvas_put(canvas, A_NORMAL, figure_time(totals->application_ns).text);
	canvas_put(canvas, A_NORMAL, " on the CPU");
	if (browser->trace->has_vsps)
		canvas_put(canvas, A_DIM, "; a .vsps has no lanes");
	page_end_line(&canvas->page);
	if (!(unknown & UNKNOWN_SAMPLES))
		draw_count(canvas, totals->samples, " sample; ", " samples; ");
	if (!(unknown & UNKNOWN_READY))
		canvas_put(canvas, A_NORMAL, waits);
	page_end_line(&canvas->page);
	free(waits);
	free(lead);
}

static void draw_mark(const struct browser *browser, struct canvas *canvas, size_t row)
{
	const struct trace_mark *mark = mark_at(row), *next = mark_at(row + 1);
	const char *thread = line_of_thread(state.trace, mark->thread).thread.label;
	struct page *page = &canvas->page;
	char id[32];

	snprintf(id, sizeof(id), "%" PRId64, mark->marker);
	canvas->is_selected = row == state.scroller.cursor && state.is_on_mark;
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_timestamp(mark->time_ns).text);
	page_right(page, STYLE_PLAIN, GAP_WIDTH,
		   figure_time(size_less(next ? next->time_ns : state.trace->end_ns, mark->time_ns))
			   .text);
	page_skip(page, 2);
	page_left(page, STYLE_PLAIN, THREAD_WIDTH - 2, thread ? thread : "-");
	canvas->forced = mark_matches(browser->search, mark) ? colours_found() : 0;
	page_right(page, STYLE_STRONG, MARKER_WIDTH, id);
	page_skip(page, 1);
	page_left(page, STYLE_PLAIN, canvas_room(canvas), mark->text);
	canvas->forced = 0;
	page_end_line(page);
}

static void draw_list(const struct browser *browser, struct canvas *canvas)
{
	struct page *page = &canvas->page;
	size_t end;

	if (!state.marks.count) {
		page_paragraph(page, STYLE_FAINT, "", "%s",
			       state.trace->marks.count ?
				       "No mark matches the filter." :
				       "There are no marks. Move along the time line with Left and "
				       "Right, and choose a range with [ and ].");
		return;
	}
	page_right(page, STYLE_FAINT, TIME_WIDTH, "time, ms");
	page_right(page, STYLE_FAINT, GAP_WIDTH, "to next");
	page_skip(page, 2);
	page_left(page, STYLE_FAINT, THREAD_WIDTH - 2, "thread");
	page_right(page, STYLE_FAINT, MARKER_WIDTH, "mark");
	page_end_line(page);
	end = scroller_fit(&state.scroller, canvas_lines(canvas));
	for (size_t row = state.scroller.top; row < end; row++) {
		canvas_add_spot(canvas, canvas->width, ACTION_POINT, row);
		draw_mark(browser, canvas, row);
	}
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t listed = least_size(state.trace->marks.count + 2, canvas->height / 3);
	size_t most = size_less(canvas->height,
				LANES_OTHER_LINES + STATUS_LINES +
					(listed < LEAST_LIST_LINES && state.trace->marks.count ?
						 LEAST_LIST_LINES :
						 listed));
	size_t process_lines = process_lanes_height(browser->profile, most * 2 / 3);
	enum vsp_status status;
	struct fault failure;

	most -= process_lines;
	status = lanes_update(&state.lanes, browser->trace, browser->place.query, state.start_ns,
			      state.end_ns, canvas->width, most ? most : 1, &failure);
	browser_finished(browser, status, &failure);
	lanes_draw(&state.lanes, browser->profile, state.cursor_ns, canvas);
	process_lanes_draw(&state.lanes, browser->profile, state.cursor_ns, process_lines, canvas);
	state.picture_end = canvas->top + canvas->y;
	spots_add((struct spot){ canvas->top, state.lanes.title_width, canvas->y,
				 state.lanes.activity.columns, ACTION_POINT_AT });
	draw_status(browser, canvas);
	draw_list(browser, canvas);
	if (canvas_lines(canvas) >= LEAST_LIST_LINES && browser->profile->tree.all.count)
		summary_functions(&(struct summary){ &canvas->page, browser->profile }, false);
}

static void step_column(bool rightwards)
{
	const struct activity *activity = &state.lanes.activity;
	size_t column = activity_column(activity, state.cursor_ns);
	uint64_t column_ns = activity_time_ns(activity, 1) - activity->start_ns;

	if (rightwards)
		go_to_time(activity_time_ns(activity, column + 1));
	else
		go_to_time(column ? activity_time_ns(activity, column - 1) :
				    size_less(activity->start_ns, column_ns));
}

static void zoom(bool inwards)
{
	uint64_t length_ns = state.end_ns - state.start_ns;

	length_ns = inwards ? length_ns / 2 : least_size(length_ns, UINT64_MAX / 2) * 2;
	set_range(size_less(state.cursor_ns, length_ns / 2), length_ns);
	put_cursor(state.cursor_ns);
}

static void zoom_to_slice(const struct slice *slice)
{
	struct span stretch = lanes_first_stretch(slice);
	uint64_t start_ns = stretch.start_ns;
	uint64_t length_ns = size_less(least_size(stretch.end_ns, run_ns()), start_ns);

	set_range(size_less(start_ns, length_ns / 8), length_ns + length_ns / 4);
	go_to_time(start_ns);
}

static struct boundary boundary_at_cursor(void)
{
	return (struct boundary){ state.is_on_mark ? mark_at(state.scroller.cursor) : NULL,
				  state.cursor_ns };
}

/* The cursor stays where it is, and does not follow the slice that it has just made. */
static void set_boundary(struct browser *browser, void (*set)(struct browser *, struct boundary))
{
	struct boundary boundary = boundary_at_cursor();
	size_t row = state.scroller.cursor;

	set(browser, boundary);
	go_to_time(boundary.time_ns);
	state.scroller.cursor = row;
	state.is_on_mark = boundary.mark;
}

static void choose_piece(struct browser *browser, struct boundary boundary)
{
	size_t after = mark_index_from(state.trace, boundary.time_ns);

	if (!state.trace->marks.count)
		browser_say(browser, STYLE_PLAIN,
			    "There are no marks. Choose a range with [ and ].");
	else
		slicing_choose_after(browser, boundary.mark ? boundary.mark :
					      after	    ? &state.trace->marks.items[after - 1] :
							      NULL);
}

/* The cursor goes to the mouse's column, and to its first mark if it has one. */
static bool follow_mouse(void)
{
	const struct activity *activity = &state.lanes.activity;
	size_t column = spots_mouse().x - state.lanes.title_width, first;

	if (spots_mouse().y >= state.picture_end || column >= activity->columns)
		return false;
	first = mark_index_from(state.trace, activity_time_ns(activity, column));
	go_to_time(first < mark_index_from(state.trace, activity_time_ns(activity, column + 1)) ?
			   state.trace->marks.items[first].time_ns :
			   activity_time_ns(activity, column));
	return true;
}

/* What is under the mouse stays there. */
static void zoom_at_cursor(bool inwards)
{
	uint64_t before_ns = state.cursor_ns - state.start_ns;
	uint64_t length_ns = state.end_ns - state.start_ns;

	if (!inwards || length_ns > LEAST_RANGE_NS)
		set_range(size_less(state.cursor_ns, inwards ? before_ns / 2 : before_ns * 2),
			  inwards ? length_ns / 2 : length_ns * 2);
	put_cursor(state.cursor_ns);
}

static void pan(bool later)
{
	uint64_t length_ns = state.end_ns - state.start_ns, step_ns = length_ns / WHEEL_FRACTION;

	set_range(later ? state.start_ns + step_ns : size_less(state.start_ns, step_ns), length_ns);
	if (state.cursor_ns < state.start_ns || state.cursor_ns >= state.end_ns)
		go_to_time(later ? state.start_ns : state.end_ns - 1);
}

static void open_chart(struct browser *browser)
{
	browser_open_chart(browser, (struct chart_place){ { state.start_ns, state.end_ns,
							    state.cursor_ns, NO_INDEX },
							  browser->place.query.cut,
							  true,
							  END_OF_TIME });
}

static bool act(struct browser *browser, enum action action)
{
	switch (action) {
	case ACTION_CHART:
		open_chart(browser);
		return true;
	case ACTION_POINT_AT:
		return follow_mouse();
	case ACTION_WHEEL_UP:
	case ACTION_WHEEL_DOWN:
		if (!follow_mouse())
			break;
		zoom_at_cursor(action == ACTION_WHEEL_UP);
		return true;
	case ACTION_WHEEL_LEFT:
	case ACTION_WHEEL_RIGHT:
		pan(action == ACTION_WHEEL_RIGHT);
		return true;
	case ACTION_LEFT:
	case ACTION_RIGHT:
		step_column(action == ACTION_RIGHT);
		return true;
	case ACTION_OPEN:
	case ACTION_CLOSE:
		zoom(action == ACTION_OPEN);
		return true;
	case ACTION_OPEN_ALL:
		zoom_to_slice(&browser->profile->slice);
		return true;
	case ACTION_CLOSE_ALL:
		set_range(0, run_ns());
		return true;
	case ACTION_START:
	case ACTION_FINISH:
		set_boundary(browser, action == ACTION_START ? slicing_set_start : slicing_set_end);
		return true;
	case ACTION_ENTER:
		set_boundary(browser, choose_piece);
		return true;
	default:
		break;
	}
	if (!state.marks.count && (action == ACTION_HOME || action == ACTION_END)) {
		go_to_time(action == ACTION_HOME ? 0 : run_ns());
		return true;
	}
	/* From between two marks, the first step is to one of those. */
	if (state.is_on_mark || !state.marks.count ||
	    action != (mark_at(state.scroller.cursor)->time_ns > state.cursor_ns ? ACTION_DOWN :
										   ACTION_UP))
		if (!scroller_move(&state.scroller, action))
			return false;
	go_to_listed_mark();
	return true;
}

static bool matches(const void *context, const char *search, size_t row)
{
	(void)context;
	return mark_matches(search, mark_at(row));
}

static bool find(struct browser *browser, int direction)
{
	if (!scroller_find(&state.scroller, direction, matches, NULL, browser->search))
		return false;
	go_to_listed_mark();
	return true;
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	words_add(words, "/summary");
	words_add(words, "/printmarks");
}

static const struct hint hints[] = {
	{ ACTION_PROCESSES, "processes" },
	{ ACTION_CHART, "calls" },
	{ ACTION_ENTER, "to next mark" },
	{ ACTION_START, "start, end" },
	{ ACTION_LATER, "step" },
	{ ACTION_OPEN, "zoom" },
	{ ACTION_WHOLE_RUN, "whole run" },
	{ ACTION_PIN, "pin" },
	{ ACTION_OPEN_ALL, "zoom to slice, to run" },
	{ ACTION_LATER_ALIKE, "like span" },
	{ ACTION_ALL_ALIKE, "all like spans" },
	{ ACTION_RANGE, "type a range" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_FILTER, "filter" },
	{ 0 },
};

const struct view time_view = {
	.name = "Time",
	.profile_kind = PROFILE_SUMMARY,
	.table = TABLE_MARK,
	.filter = VIEW_FILTER_OWN,
	.hints = hints,
	.load = load,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.add_options = add_options,
	.release = release,
};
