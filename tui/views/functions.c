/* The Functions view: a row for each function, above the times of the selected one's calls. */
#include "report/table/tables.h"
#include "tui/views/flat_view.h"
#include "tui/views/views.h"

static const struct field fields[] = {
	{ MEASURE_CALLS, 8 },	{ MEASURE_TOTAL, 9 },	{ MEASURE_OWN, 9 },
	{ MEASURE_SHARE, 7 },	{ MEASURE_SAMPLES, 6 }, { MEASURE_WAITING, 1 },
	{ MEASURE_BLOCKED, 2 }, { MEASURE_READY, 1 },	{ MEASURE_AVERAGE, 2 },
	{ MEASURE_MEDIAN, 6 },	{ MEASURE_P90, 3 },	{ MEASURE_P99, 5 },
	{ MEASURE_MOST, 4 },	{ MEASURE_NAME },
};

static struct flat_view state = {
	.alone = { fields, 2, .own_share = true },
	.compared = { flat_view_compared_fields, 4, .own_share = true },
};

static void load(struct browser *browser)
{
	flat_view_load(browser, &browser->profile->functions);
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" },	    { ACTION_ENTER, "callers" },
	{ ACTION_SOURCE, "hot lines" },	    { ACTION_SORT, "sort" },
	{ ACTION_SEARCH, "search" },	    { ACTION_FILTER, "filter" },
	{ ACTION_SLOWEST, "slowest call" }, { ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },	    { ACTION_PIN, "pin" },
	{ ACTION_EDIT, "source" },	    { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	    { 0 },
};

const struct view functions_view = {
	.name = "Functions",
	.profile_kind = PROFILE_FLAT,
	.table = TABLE_FUNCTION,
	.filter = VIEW_FILTER_SHARED,
	.hints = hints,
	.is_weighed = true,
	.state = &state,
	.load = load,
	.unload = flat_view_unload,
	.show = flat_view_show,
	.draw = flat_view_draw,
	.act = flat_view_act,
	.find = flat_view_find,
	.selected = flat_view_selected,
	.add_options = flat_view_add_options,
};
