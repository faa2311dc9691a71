/* The Modules view: a row for each program and library. Enter shows a module's functions. */
#include "report/table/tables.h"
#include "tui/views/flat_view.h"
#include "tui/views/views.h"

static const struct field fields[] = {
	{ STATISTIC_CALLS, 8 },	  { STATISTIC_TOTAL, 9 },   { STATISTIC_OWN, 9 },
	{ STATISTIC_SHARE, 7 },	  { STATISTIC_SAMPLES, 6 }, { STATISTIC_WAITING, 1 },
	{ STATISTIC_BLOCKED, 2 }, { STATISTIC_READY, 1 },   { STATISTIC_NAME },
};

static struct flat_view state = {
	.alone = { fields, 2, .own_share = true },
	.compared = { flat_view_compared_fields, 4, .own_share = true },
};

static void load(struct browser *browser)
{
	flat_view_load(browser, &browser->profile->modules);
}

/* The module's function with the most time of its own. */
static struct focus busiest_in(struct line module)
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
	return best.row ? focus_of(&best, 0) : NO_FOCUS;
}

static bool act(struct browser *browser, enum action action)
{
	struct line module = flat_view_selected(browser);
	struct place place = browser->place;

	if (action != ACTION_ENTER || !module.profile)
		return flat_view_act(browser, action);
	place.view = &functions_view;
	place.focus = busiest_in(module);
	*browser_filter_in(browser, &place) = browser_text(browser, "%s!", module.name);
	browser_go(browser, place);
	return true;
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	fields_add_options(state.table.fields, words, NULL, TABLE_MODULE);
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" }, { ACTION_ENTER, "its functions" },
	{ ACTION_SORT, "sort" },       { ACTION_SEARCH, "search" },
	{ ACTION_FILTER, "filter" },   { ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },     { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" }, { 0 },
};

const struct view modules_view = {
	.name = "Modules",
	.profile_kind = PROFILE_FLAT,
	.table = TABLE_MODULE,
	.filter = VIEW_FILTER_OWN,
	.hints = hints,
	.is_weighed = true,
	.state = &state,
	.load = load,
	.unload = flat_view_unload,
	.show = flat_view_show,
	.draw = flat_view_draw,
	.act = act,
	.find = flat_view_find,
	.selected = flat_view_selected,
	.add_options = add_options,
};
