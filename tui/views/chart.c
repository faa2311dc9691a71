/*
 * The Chart view: the time line as single calls, with time across and depth down. It shares the
 * Time view's tab. Where it stands is a part of the place, so going back restores that.
 */
#include "common/units.h"
#include "report/profile/thread_chunks.h"
#include "report/table/tables.h"
#include "tui/actions/call_search.h"
#include "tui/actions/slicing.h"
#include "tui/browser/dialog.h"
#include "tui/views/views.h"
#include "tui/widgets/call_facts.h"
#include "tui/widgets/chart_moves.h"
#include "tui/widgets/lanes.h"
#include "tui/widgets/progress_bar.h"

#include <stdlib.h>

enum { LEAST_HEIGHT = CHART_OTHER_LINES + 2 };

static struct {
	struct chart_lanes lanes;
	bool is_drawn;	       /* the lanes are those of the place */
	struct chart measured; /* of one call, which has been followed to its ends */
} state;

static struct chart_bounds bounds_of(const struct browser *browser)
{
	return (struct chart_bounds){ browser->trace->end_ns, chart_lanes_columns((size_t)COLS) };
}

static void load(struct browser *browser)
{
	(void)browser;
}

static void release(void)
{
	chart_lanes_release(&state.lanes);
	chart_release(&state.measured);
}

/* Of those that the filter and the slice have, the one that is busiest on the screen. */
static uint32_t busiest_thread(const struct browser *browser, const bool *shown)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	const struct trace *trace = browser->trace;
	uint32_t best = NO_INDEX;
	uint64_t best_ns = 0;

	for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
		struct thread_chunks chunks = thread_chunks_between(
			thread_chunks(trace, thread), cursor->start_ns, cursor->end_ns);
		uint64_t ns = 0;

		for (; chunks.first < chunks.end; chunks.first++)
			ns += chunks.first->cpu_ns + 1;
		if (!spans_after(slice_spans_of_thread(&browser->profile->slice, trace, thread), 0))
			ns = 0;
		if (shown[thread] && (best == NO_INDEX || ns > best_ns)) {
			best = thread;
			best_ns = ns;
		}
	}
	return best;
}

/* Returns the end of its first stretch. */
static uint64_t zoom_to_slice(struct browser *browser)
{
	struct span span = lanes_first_stretch(&browser->profile->slice);
	struct chart_place *place = &browser->place.chart;

	if (!place->cursor.end_ns || place->cursor.time_ns < span.start_ns ||
	    place->cursor.time_ns >= span.end_ns) {
		place->cursor.time_ns = span.start_ns;
		place->seeks_call = true;
	}
	chart_zoom_to(&place->cursor, bounds_of(browser), span.start_ns, span.end_ns);
	return span.end_ns;
}

static void show(struct browser *browser)
{
	struct chart_place *place = &browser->place.chart;
	bool *shown;

	state.is_drawn = false;
	if (!browser->trace->chunks.count)
		return;
	if (!place->cursor.end_ns || !cuts_are_equal(&place->cut, &browser->place.query.cut))
		place->call_end_ns = zoom_to_slice(browser);
	place->cut = browser->place.query.cut;
	shown = must(members_shown(browser->trace, MEMBER_THREAD, &browser->place.query));
	if (place->cursor.thread == NO_INDEX || !shown[place->cursor.thread]) {
		place->cursor.thread = busiest_thread(browser, shown);
		place->cursor.level = 0;
	}
	free(shown);
}

static const struct chart_call *call_at_level(const struct browser *browser, uint32_t level)
{
	return chart_call_at(chart_lanes_chosen(&state.lanes), level,
			     chart_lanes_column(&state.lanes, browser->place.chart.cursor.time_ns));
}

static const struct chart_call *selected_call(const struct browser *browser)
{
	return call_at_level(browser, browser->place.chart.cursor.level);
}

/* An inlined frame stands for the function that holds its code. */
static void focus_on_call(struct browser *browser)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	const struct chart_call *call = selected_call(browser);

	for (uint32_t level = cursor->level;
	     call && browser->trace->functions.items[call->function].is_inlined;)
		call = call_at_level(browser, --level);
	if (call)
		browser->place.focus =
			(struct focus){ call->function,
					browser->trace->threads.items[cursor->thread].process };
}

static bool update(struct browser *browser, const struct canvas *canvas)
{
	struct fault failure;

	return browser_finished(browser,
				chart_lanes_update(&state.lanes, browser->trace,
						   &browser->place.query,
						   &browser->place.chart.cursor, canvas, &failure),
				&failure);
}

/* Of the calls that begin at the cursor: the focus, or else the outermost that ends in time. */
static void seek_call(struct browser *browser, const struct canvas *canvas)
{
	struct chart_place *place = &browser->place.chart;
	uint32_t fitting = NO_INDEX;
	const struct chart_call *call;

	place->seeks_call = false;
	state.lanes.frame.pin_ns = place->cursor.time_ns;
	if (!update(browser, canvas))
		return;
	if (chart_lanes_chosen(&state.lanes)->pin_level == NO_INDEX) {
		if (!selected_call(browser))
			chart_go_to_first_call(&place->cursor, &state.lanes);
		return;
	}
	place->cursor.level = chart_lanes_chosen(&state.lanes)->pin_level;
	update(browser, canvas);
	for (uint32_t level = place->cursor.level; (call = call_at_level(browser, level));
	     level++) {
		if (call->end_ns >= place->call_end_ns)
			continue;
		if (fitting == NO_INDEX || call->function == browser->place.focus.function)
			fitting = level;
		if (call->function == browser->place.focus.function)
			break;
	}
	if (fitting != NO_INDEX)
		place->cursor.level = fitting;
}

/* The caller frees it. */
static char *describe_place(const struct browser *browser)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	char *thread = member_title(browser->trace, MEMBER_THREAD, cursor->thread);
	const char *label = member_at(browser->trace, MEMBER_THREAD, cursor->thread).label;
	char *text = must_format("level %u in %s (%s), thread %zu of %zu", cursor->level, label,
				 thread, state.lanes.chosen + 1, state.lanes.threads.count);

	free(thread);
	return text;
}

static void draw_status(const struct browser *browser, struct canvas *canvas)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	const struct chart_call *call = selected_call(browser);
	char *where = describe_place(browser);

	if (call)
		call_facts_draw(canvas, browser->trace, call, where);
	else if (chart_cell(chart_lanes_chosen(&state.lanes), cursor->level,
			    chart_lanes_column(&state.lanes, cursor->time_ns)))
		page_paragraph(&canvas->page, STYLE_PLAIN, "",
			       "The calls here are shorter than a column, at %s. + zooms in.",
			       where);
	else if (chart_lanes_chosen(&state.lanes)->cells)
		page_paragraph(&canvas->page, STYLE_PLAIN, "", "No call is open here, at %s.",
			       where);
	free(where);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	struct chart_place *place = &browser->place.chart;
	struct chart_cursor *cursor = &place->cursor;
	size_t status_lines = call_facts_lines(browser->trace);
	struct canvas status;

	state.is_drawn = false;
	if (!browser->trace->chunks.count || cursor->thread == NO_INDEX) {
		canvas_explain(
			canvas, "%s",
			browser->trace->has_vsps ?
				"A .vsps holds sums, and no single calls. Open the .vsp that it "
				"was made from." :
				"No calls or samples were recorded here. The summary says why.");
		return;
	}
	if (canvas->height < LEAST_HEIGHT + status_lines) {
		canvas_put(canvas, A_NORMAL, "Too small");
		return;
	}
	canvas->height -= status_lines;
	chart_set_range(cursor, bounds_of(browser), cursor->start_ns,
			cursor->end_ns - cursor->start_ns);
	if (place->seeks_call)
		seek_call(browser, canvas);
	if (update(browser, canvas) && chart_lanes_chosen(&state.lanes)->cells &&
	    cursor->level >= chart_lanes_chosen(&state.lanes)->depth)
		cursor->level = (uint32_t)size_less(chart_lanes_chosen(&state.lanes)->depth, 1);
	update(browser, canvas);
	state.is_drawn = true;
	focus_on_call(browser);
	chart_lanes_draw(&state.lanes, browser->trace, cursor, browser->search, canvas);
	canvas_init(&status, canvas->top + canvas->height, 0, status_lines, canvas->width);
	draw_status(browser, &status);
}

/* The call at the cursor, with both its ends if the file has them. NULL after saying why not. */
static const struct chart_call *measure(struct browser *browser)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	struct chart_frame frame = state.lanes.frame;
	struct fault failure;

	frame.thread = cursor->thread;
	frame.pin_ns = cursor->time_ns;
	frame.first_level = cursor->level;
	chart_release(&state.measured);
	if (!browser_finished(browser,
			      chart_read_call(&state.measured, browser->trace, frame,
					      progress_in_footer("Measuring"), &failure),
			      &failure))
		return NULL;
	if (!state.measured.calls.count)
		browser_say(browser, STYLE_PLAIN, "First select a call.");
	return state.measured.calls.items;
}

static void write_call(const struct browser *browser, struct page *page)
{
	char *where = describe_place(browser);

	call_facts_write(page, browser->trace, state.measured.calls.items, where);
	free(where);
}

static void act_on_call(struct browser *browser, enum action action)
{
	const struct chart_call *call = measure(browser);
	struct place place = browser->place;

	if (!call)
		return;
	if (action == ACTION_INFO) {
		dialog_read(browser, write_call);
	} else if (action == ACTION_ENTER) {
		chart_zoom_to(&place.chart.cursor, bounds_of(browser), call->start_ns,
			      call->end_ns);
		browser_go(browser, place);
	} else {
		/* The chart stays where it is, and does not follow the slice that it has made. */
		if (action == ACTION_START)
			slicing_set_start(browser, (struct boundary){ NULL, call->start_ns });
		else
			slicing_set_end(browser, (struct boundary){ NULL, call->end_ns + 1 });
		browser->place.chart = place.chart;
		browser->place.chart.cut = browser->place.query.cut;
	}
}

static bool act(struct browser *browser, enum action action)
{
	bool is_about_call = action == ACTION_ENTER || action == ACTION_INFO ||
			     action == ACTION_START || action == ACTION_FINISH;

	if (!state.is_drawn)
		return is_about_call;
	if (is_about_call)
		act_on_call(browser, action);
	else if (action == ACTION_OPEN_ALL)
		browser->place.chart.call_end_ns = zoom_to_slice(browser);
	else
		return chart_move(&browser->place.chart.cursor, bounds_of(browser), &state.lanes,
				  action);
	return true;
}

static bool find(struct browser *browser, int direction)
{
	return state.is_drawn &&
	       call_search(browser, bounds_of(browser), selected_call(browser), direction);
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	words_add(words, "/tree");
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "zoom" },
	{ ACTION_ENTER, "to this call" },
	{ ACTION_INFO, "details" },
	{ ACTION_SLOWEST, "slowest" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_CHART, "time line" },
	{ ACTION_ALL_THREADS, "all threads" },
	{ ACTION_OPEN_ALL, "zoom to slice, to run" },
	{ ACTION_START, "slice from, to" },
	{ 0 },
};

const struct view chart_view = {
	.name = "Chart",
	.profile_kind = PROFILE_SUMMARY,
	.table = TABLE_MARK,
	.hints = hints,
	.parent = &time_view,
	.load = load,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.add_options = add_options,
	.release = release,
};
