/* The Callers view: one function, with those that call it above and those that it calls below. */
#include "common/query/funcspec.h"
#include "report/table/tables.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"
#include "tui/views/views.h"
#include "tui/widgets/fields.h"
#include "tui/widgets/row_label.h"
#include "tui/widgets/scroller.h"

#include <stdlib.h>

enum { HEADINGS = 3 };

static const struct field fields[] = {
	{ STATISTIC_CALLS, 8 },	  { STATISTIC_TOTAL, 9 },   { STATISTIC_SHARE, 5 },
	{ STATISTIC_OWN, 7 },	  { STATISTIC_SAMPLES, 4 }, { STATISTIC_WAITING, 2 },
	{ STATISTIC_BLOCKED, 2 }, { STATISTIC_READY, 1 },   { STATISTIC_AVERAGE, 3 },
	{ STATISTIC_MOST, 1 },	  { STATISTIC_NAME },
};

static struct {
	const struct profile *profile;
	struct fields fields;
	const struct row *centre; /* of the functions, or NULL */
	ARRAY(uint32_t) edges;	  /* the callers', NO_INDEX for the centre, then the callees' */
	size_t callers;		  /* how many, which is also the index of the centre */
	struct scroller scroller;
	size_t top; /* of the lines, which include headings */
} walk = { .fields = { fields, 1 } };

static void load(struct browser *browser)
{
	walk.profile = browser->profile;
	fields_load(&walk.fields, walk.profile, false);
}

static void unload(const struct view *view)
{
	(void)view;
	array_release(walk.edges);
}

static struct line line_at(size_t item)
{
	const struct profile *profile = walk.profile;

	if (item == walk.callers)
		return line_of_row(profile, &profile->functions, walk.centre);
	return rowset_line(
		&(struct rowset){ profile, &profile->edges, .shows_caller = item < walk.callers },
		walk.edges.items[item]);
}

static struct line selected(const struct browser *browser)
{
	(void)browser;
	return walk.centre ? line_at(walk.scroller.cursor) : (struct line){ 0 };
}

/* With no focus, the function with the most time of its own on the CPU. */
static const struct row *find_centre(const struct focus *focus)
{
	const struct row *best = NULL;

	if (focus->function != NO_INDEX)
		return focus_row(focus, walk.profile);
	array_each(row, walk.profile->functions.all)
		if (!best ||
		    row->time_ns[APPLICATION_EXCLUSIVE] > best->time_ns[APPLICATION_EXCLUSIVE])
			best = row;
	return best;
}

static void add_edges(bool of_callers, const char *filter)
{
	const struct profile *profile = walk.profile;
	const struct rowset rowset = { profile, &profile->edges, .shows_caller = of_callers };
	size_t first = walk.edges.count;

	for (uint32_t i = 0; i < profile->edges.all.count; i++) {
		const struct row *edge = &profile->edges.all.items[i];
		uint32_t shown = of_callers ? edge->other : edge->function;

		if (edge->section == walk.centre->section &&
		    (of_callers ? edge->function : edge->other) == walk.centre->function &&
		    (!*filter || match_function(filter, &profile->trace->functions.items[shown])))
			array_push(walk.edges, i);
	}
	if (walk.edges.count > first)
		fields_sort(&walk.fields, &rowset, walk.edges.items + first,
			    walk.edges.count - first);
}

static void show(struct browser *browser)
{
	const struct place *place = &browser->place;

	walk.fields.application = browser->application;
	walk.centre = find_centre(&place->centre);
	walk.edges.count = walk.scroller.count = 0;
	if (!walk.centre)
		return;
	add_edges(true, browser_filter(browser));
	walk.scroller.cursor = walk.callers = walk.edges.count;
	array_push(walk.edges, NO_INDEX);
	add_edges(false, browser_filter(browser));
	walk.scroller.count = walk.edges.count;
	for (size_t i = 0;
	     place->focus.function != walk.centre->function && i < walk.scroller.count; i++) {
		struct line line = line_at(i);

		if (focus_of(&line, 0).function == place->focus.function)
			walk.scroller.cursor = i;
	}
}

static size_t line_of_item(size_t item)
{
	return item + 1 + (item >= walk.callers) + (item > walk.callers);
}

static void draw_heading(struct canvas *canvas, const char *text)
{
	canvas_begin_rule(canvas);
	canvas_put(canvas, A_DIM, text);
	canvas_end_rule(canvas);
}

static void draw_line(const struct browser *browser, struct canvas *canvas, size_t at)
{
	size_t centre = line_of_item(walk.callers), item = at - 1 - (at >= centre) - (at > centre);
	struct line line;

	/* The headings between the rows are not items. */
	canvas_add_spot(canvas, canvas->width,
			!at || at == centre - 1 || at == centre + 1 ? ACTION_NONE : ACTION_POINT,
			item);
	if (!at) {
		draw_heading(canvas, walk.callers ? "its time under each caller" : "no callers");
	} else if (at == centre - 1) {
		draw_heading(canvas, "the function");
	} else if (at == centre + 1) {
		draw_heading(canvas, walk.callers + 1 < walk.scroller.count ? "what it calls" :
									      "no callees");
	} else {
		line = line_at(item);
		canvas->is_selected = item == walk.scroller.cursor;
		fields_draw(&walk.fields, canvas, &line);
		row_label_draw(canvas, &line, false,
			       at == centre && walk.profile->sections.count > 1,
			       match_line(browser->search, &line));
	}
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	uint32_t function = browser->place.centre.function;
	struct scroller lines = { walk.scroller.count + HEADINGS,
				  line_of_item(walk.scroller.cursor), walk.top };
	size_t end;

	if (!walk.centre && function != NO_INDEX)
		display_explain_absence(browser, canvas, function);
	else if (!walk.centre)
		display_explain_no_rows(browser, canvas);
	if (!walk.centre)
		return;
	fields_fit(&walk.fields, walk.profile, canvas->width);
	fields_draw_headings(&walk.fields, canvas, "function");
	if (!walk.scroller.cursor)
		lines.top = 0;
	end = scroller_fit(&lines, canvas_lines(canvas));
	walk.top = lines.top;
	walk.scroller.height = lines.height;
	for (size_t at = lines.top; at < end; at++)
		draw_line(browser, canvas, at);
}

/* So that going back returns to this function, even if nothing had chosen it. */
static void select_cursor(struct browser *browser)
{
	struct line centre = line_at(walk.callers);

	browser->place.centre = focus_of(&centre, 0);
	browser_select(browser, selected(browser), 0);
}

static bool act(struct browser *browser, enum action action)
{
	if (!walk.centre)
		return false;
	if (fields_act(&walk.fields, action)) {
		show(browser);
	} else if (scroller_move(&walk.scroller, action)) {
		select_cursor(browser);
	} else if (action == ACTION_LEFT || action == ACTION_RIGHT || action == ACTION_ENTER) {
		/* From the function itself, the arrows walk to the first of each list. */
		if (walk.scroller.cursor == walk.callers && action != ACTION_ENTER)
			walk.scroller.cursor =
				action == ACTION_LEFT ?
					0 :
					least_size(walk.callers + 1, walk.scroller.count - 1);
		select_cursor(browser);
		if (browser->place.focus.function != walk.centre->function)
			browser_open_callers(browser);
	} else {
		return false;
	}
	return true;
}

static bool matches(const void *context, const char *search, size_t item)
{
	struct line line = line_at(item);

	(void)context;
	return match_line(search, &line);
}

static bool find(struct browser *browser, int direction)
{
	if (!scroller_find(&walk.scroller, direction, matches, NULL, browser->search))
		return false;
	select_cursor(browser);
	return true;
}

static void add_options(const struct browser *browser, struct words *words)
{
	char *spec =
		walk.centre ? funcspec_for_name(row_name(browser->profile, walk.centre)) : NULL;
	char *option = spec ? must_format("/callers:%s", spec) : NULL;

	fields_add_options(&walk.fields, words, option, TABLE_CALLER_CALLEE);
	free(option);
	free(spec);
}

static const struct hint hints[] = {
	{ ACTION_ENTER, "walk there" },
	{ ACTION_LEFT, "caller" },
	{ ACTION_RIGHT, "callee" },
	{ ACTION_SOURCE, "hot lines" },
	{ ACTION_SORT, "sort" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_SLOWEST, "slowest call" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },
	{ ACTION_EDIT, "source" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

const struct view callers_view = {
	.name = "Callers",
	.profile_kind = PROFILE_FLAT,
	.table = TABLE_CALLER_CALLEE,
	.filter = VIEW_FILTER_OWN,
	.hints = hints,
	.load = load,
	.unload = unload,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.selected = selected,
	.add_options = add_options,
};
