/* The bottom-up view, on the Tree's tab: the hottest functions, each above the tree of its callers.
 */
#include "report/profile/bottom_up.h"
#include "report/table/tables.h"
#include "tui/views/tree.h"
#include "tui/views/views.h"

/* The rest are made as they are unfolded. */
enum { FIRST_ROWS = 20000 };

static const struct field all_fields[] = {
	{ STATISTIC_CALLS, 8 },	  { STATISTIC_OWN, 9 },	    { STATISTIC_SHARE, 7 },
	{ STATISTIC_SAMPLES, 4 }, { STATISTIC_WAITING, 2 }, { STATISTIC_BLOCKED, 2 },
	{ STATISTIC_READY, 1 },	  { STATISTIC_NAME },
};

static struct fields fields = { all_fields, 1, .own_share = true };
static struct bottom_up grown; /* it has no growth until it is shown */
static unsigned grown_weight;

static bool can_grow(uint32_t node)
{
	return bottom_up_can_grow(&grown, node);
}

static struct tree_state state = { "bottom-up: callers are below", can_grow, &fields };

static unsigned weight_of(const struct browser *browser)
{
	if (browser->meter)
		return WEIGHT_METERS + browser->meter - 1;
	return browser->application ? WEIGHT_CPU : WEIGHT_ELAPSED;
}

static void make_outline(void)
{
	outline_init(&state.outline,
		     (struct rowset){ &grown.view, &grown.view.tree, .is_bottom_up = true },
		     &fields, &state.folds);
}

static void load(struct browser *browser)
{
	fields_load(&fields, browser->profile, true);
	must_succeed(idle_threads_init(&state.idle, browser->profile));
	state.scroller.cursor = 0;
}

static void unload(const struct view *view)
{
	(void)view;
	outline_release(&state.outline, &state.folds);
	bottom_up_release(&grown);
	idle_threads_release(&state.idle);
}

static void release(void)
{
	map_release(&state.folds);
}

static void show(struct browser *browser)
{
	struct bottom_up_plan plan = { weight_of(browser), .most_rows = FIRST_ROWS,
				       .idle = browser->meter ? NULL : &state.idle };

	if (!grown.growth || grown_weight != plan.weight) {
		outline_release(&state.outline, &state.folds);
		bottom_up_release(&grown);
		must_succeed(bottom_up_init(&grown, browser->profile, plan));
		grown_weight = plan.weight;
		make_outline();
	}
	state.has_idle_line = plan.idle && state.idle.rows.count;
	tree_view_follow(browser);
}

static bool act(struct browser *browser, enum action action)
{
	if ((action == ACTION_OPEN || action == ACTION_RIGHT) && state.scroller.count &&
	    can_grow(state.cursor)) {
		outline_release(&state.outline, &state.folds);
		must_succeed(bottom_up_grow(&grown, state.cursor));
		make_outline();
		outline_filter(&state.outline, browser_filter(browser));
		action = ACTION_OPEN;
	}
	return tree_view_act(browser, action);
}

/* A caller's line has another function's figures, so keys get the caller's own row. */
static struct line selected(const struct browser *browser)
{
	struct line line = tree_view_selected(browser);
	struct focus focus = line.function ? focus_of(&line, 0) : NO_FOCUS;
	const struct row *row = focus_row(&focus, browser->profile);

	return row ? line_of_row(browser->profile, &browser->profile->functions, row) : line;
}

static void add_options(const struct browser *browser, struct words *words)
{
	words_add(words, "/bottomup");
	words_add(words, "/weight:%s",
		  browser->meter       ? meter_word(browser->trace, browser->meter - 1) :
		  browser->application ? "cpu" :
					 "elapsed");
	words_add(words, "/threshold:0");
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" },	{ ACTION_BOTTOM_UP, "top-down" },
	{ ACTION_OPEN, "fold" },	{ ACTION_HOT_PATH, "hot path" },
	{ ACTION_SOURCE, "hot lines" }, { ACTION_RECURSION, "recursion" },
	{ ACTION_SEARCH, "search" },	{ ACTION_SORT, "sort" },
	{ ACTION_FILTER, "filter" },	{ ACTION_TIME, "kind of time" },
	{ ACTION_ENTER, "callers" },	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	{ 0 },
};

const struct view bottom_up_view = {
	.name = "Bottom-up",
	.profile_kind = PROFILE_ROWS,
	.table = TABLE_BOTTOM_UP,
	.filter = VIEW_FILTER_SHARED,
	.hints = hints,
	.is_weighed = true,
	.parent = &tree_view,
	.state = &state,
	.load = load,
	.unload = unload,
	.show = show,
	.draw = tree_view_draw,
	.act = act,
	.find = tree_view_find,
	.selected = selected,
	.add_options = add_options,
	.release = release,
};
