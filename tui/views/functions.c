/* The Functions view: a row for each function, above the times of the selected one's calls. */
#include "report/table/tables.h"
#include "tui/views/flat_view.h"
#include "tui/views/views.h"

static const struct field fields[] = {
	{ STATISTIC_CALLS, 8 },	  { STATISTIC_TOTAL, 9 },   { STATISTIC_OWN, 9 },
	{ STATISTIC_SHARE, 7 },	  { STATISTIC_SAMPLES, 6 }, { STATISTIC_WAITING, 1 },
	{ STATISTIC_BLOCKED, 2 }, { STATISTIC_READY, 1 },   { STATISTIC_AVERAGE, 2 },
	{ STATISTIC_MEDIAN, 6 },  { STATISTIC_P90, 3 },	    { STATISTIC_P99, 5 },
	{ STATISTIC_MOST, 4 },	  { STATISTIC_NAME },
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
