/* The three views that are flat tables: functions, modules, and the functions' changes. */
#include "report/table/tables.h"
#include "tui/actions/slicing.h"
#include "tui/browser/display.h"
#include "tui/widgets/call_times.h"
#include "tui/widgets/flat_table.h"

#include <stdlib.h>

static const struct field function_fields[] = {
	{ MEASURE_CALLS, 8 },	{ MEASURE_TOTAL, 9 },	{ MEASURE_OWN, 9 },    { MEASURE_SHARE, 7 },
	{ MEASURE_WAITING, 1 }, { MEASURE_AVERAGE, 2 }, { MEASURE_MEDIAN, 6 }, { MEASURE_P90, 3 },
	{ MEASURE_P99, 5 },	{ MEASURE_MOST, 4 },	{ MEASURE_NAME },
};

static const struct field module_fields[] = {
	{ MEASURE_CALLS, 8 }, { MEASURE_TOTAL, 9 },   { MEASURE_OWN, 9 },
	{ MEASURE_SHARE, 7 }, { MEASURE_WAITING, 1 }, { MEASURE_NAME },
};

static const struct field compared_fields[] = {
	{ MEASURE_CALLS, 6 }, { MEASURE_CALLS, 6, SIDE_CHANGE },
	{ MEASURE_TOTAL, 4 }, { MEASURE_TOTAL, 4, SIDE_CHANGE },
	{ MEASURE_OWN, 9 },   { MEASURE_OWN, 9, SIDE_CHANGE },
	{ MEASURE_SHARE, 2 }, { MEASURE_NAME },
};

static const struct field change_fields[] = {
	{ MEASURE_CALLS, 3, SIDE_BEFORE },
	{ MEASURE_CALLS, 3 },
	{ MEASURE_CALLS, 7, SIDE_CHANGE },
	{ MEASURE_TOTAL, 1, SIDE_BEFORE },
	{ MEASURE_TOTAL, 1 },
	{ MEASURE_TOTAL, 5, SIDE_CHANGE },
	{ MEASURE_OWN, 8, SIDE_BEFORE },
	{ MEASURE_OWN, 9 },
	{ MEASURE_OWN, 9, SIDE_CHANGE },
	{ MEASURE_NAME },
};

struct flat_view {
	struct roster roster;
	struct fields alone, compared;
};

static struct flat_view functions = { .alone = { function_fields, 2, .own_share = true },
				      .compared = { compared_fields, 4, .own_share = true } };
static struct flat_view modules = { .alone = { module_fields, 2, .own_share = true },
				    .compared = { compared_fields, 4, .own_share = true } };
static struct flat_view changes = { .compared = { change_fields, 8 } };

static struct flat_view *current(const struct browser *browser)
{
	enum view_id id = browser->place.view;

	return id == VIEW_FUNCTIONS ? &functions : id == VIEW_MODULES ? &modules : &changes;
}

static void load(struct browser *browser)
{
	static const struct rows none;
	const struct profile *profile = browser->profile;
	struct flat_view *view = current(browser);

	if (view == &changes && !profile->changes.before)
		roster_load(&view->roster, listing_of(profile, &none), &view->compared);
	else
		roster_load(&view->roster,
			    listing_of(profile,
				       view == &modules ? &profile->modules : &profile->functions),
			    profile->changes.before ? &view->compared : &view->alone);
}

static void unload(const struct view *view)
{
	roster_unload(view == &functions_view ? &functions.roster :
		      view == &modules_view   ? &modules.roster :
						&changes.roster);
}

static void show(struct browser *browser)
{
	roster_show(&current(browser)->roster, browser);
}

static struct line selected(const struct browser *browser)
{
	return roster_selected(&current(browser)->roster);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	struct line line = selected(browser);

	if (line.profile)
		detail_draw(canvas, &line);
	roster_draw(&current(browser)->roster, browser, canvas);
}

static void draw_side(struct canvas *canvas, const char *lead, const struct profile *profile)
{
	char *slice = slices_title(profile), *filter = frame_filter_title(&profile->query, "");
	char *text = must_format("%s, %s, %s", profile->trace->files.items[0].path, slice, filter);

	page_left(&canvas->page, STYLE_FAINT, sizeof("Before "), lead);
	page_left(&canvas->page, STYLE_PLAIN, canvas_room(canvas), text);
	page_end_line(&canvas->page);
	free(text);
	free(filter);
	free(slice);
}

static void draw_changes(struct browser *browser, struct canvas *canvas)
{
	const struct profile *profile = browser->profile;
	const char *problem = browser->answers[NEED_ROWS].problem;

	if (problem) {
		frame_explain(canvas, "The baseline cannot show this slice and filter: %s",
			      problem);
	} else if (!profile->changes.before) {
		frame_explain(canvas, "Nothing is being compared. Press p to pin this slice and "
				      "filter, and then choose others; or start with "
				      "/baseline:old.vsp.");
	} else {
		draw_side(canvas, "Before", profile->changes.before);
		draw_side(canvas, "Now", profile);
		detail_draw_totals(canvas, profile, browser_inclusive(browser));
		page_end_line(&canvas->page);
		roster_draw(&changes.roster, browser, canvas);
	}
}

/* Of the functions that make up a module's line. */
static struct subject busiest_in(struct line module)
{
	const struct profile *profile = module.profile;
	const struct trace_function *all = profile->trace->functions.items;
	struct line best = { 0 };

	array_each(row, profile->functions.all)
		if (module.row && row->section == module.row->section &&
		    all[row->function].module_path == all[module.row->function].module_path &&
		    (!best.row ||
		     row->time_ns[ELAPSED_EXCLUSIVE] > best.row->time_ns[ELAPSED_EXCLUSIVE]))
			best = line_of_row(profile, &profile->functions, row);
	return best.row ? subject_of(&best, 0) : NO_SUBJECT;
}

static bool act(struct browser *browser, enum action action)
{
	struct place place = browser->place;

	if (action != ACTION_ENTER || place.view != VIEW_MODULES || !selected(browser).profile)
		return roster_act(&current(browser)->roster, browser, action);
	place.view = VIEW_FUNCTIONS;
	place.subject = busiest_in(selected(browser));
	*place_filter(&place) = browser_text(browser, "%s!", selected(browser).name);
	browser_go(browser, place);
	return true;
}

static bool find(struct browser *browser, int direction)
{
	return roster_find(&current(browser)->roster, browser, direction);
}

static void add_options(const struct browser *browser, struct words *words)
{
	const struct flat_view *view = current(browser);

	if (fields_add_options(view->roster.fields, words, view == &modules ? NULL : "/functions",
			       view == &modules ? TABLE_MODULE : TABLE_FUNCTION))
		words_add(words, "/threshold:0");
}

static const struct hint function_hints[] = {
	{ ACTION_ENTER, "callers" },	    { ACTION_SORT, "sort" },
	{ ACTION_SEARCH, "search" },	    { ACTION_FILTER, "filter" },
	{ ACTION_SLOWEST, "slowest call" }, { ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },	    { ACTION_PIN, "pin" },
	{ ACTION_EDIT, "source" },	    { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	    { 0 },
};

static const struct hint module_hints[] = {
	{ ACTION_ENTER, "its functions" },
	{ ACTION_SORT, "sort" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_FILTER, "filter" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

static const struct hint change_hints[] = {
	{ ACTION_PIN, "pin or unpin" },	 { ACTION_LATER, "slice" },
	{ ACTION_SORT, "sort" },	 { ACTION_ENTER, "callers" },
	{ ACTION_SEARCH, "search" },	 { ACTION_FILTER, "filter" },
	{ ACTION_TIME, "kind of time" }, { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	 { 0 },
};

#define FLAT_VIEW                                                                            \
	.need = NEED_ROWS, .has_filter = true, .load = load, .unload = unload, .show = show, \
	.act = act, .find = find, .selected = selected, .add_options = add_options

const struct view functions_view = { .name = "Functions",
				     .table = TABLE_FUNCTION,
				     .hints = function_hints,
				     .draw = draw,
				     FLAT_VIEW };
const struct view modules_view = {
	.name = "Modules", .table = TABLE_MODULE, .hints = module_hints, .draw = draw, FLAT_VIEW
};
const struct view compare_view = { .name = "Compare",
				   .table = TABLE_DIFF,
				   .hints = change_hints,
				   .draw = draw_changes,
				   FLAT_VIEW };
