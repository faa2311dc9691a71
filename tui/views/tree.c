/* The Tree view: the call tree. A deep one scrolls sideways to keep the cursor's level in sight. */
#include "tui/views/tree.h"

#include "report/table/tables.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"
#include "tui/views/views.h"
#include "tui/widgets/idle_line.h"
#include "tui/widgets/row_label.h"

enum { ROOMY_NAMES = 60 };

static const struct field alone[] = {
	{ STATISTIC_CALLS, 8 },	  { STATISTIC_TOTAL, 9 },   { STATISTIC_SHARE, 5 },
	{ STATISTIC_OWN, 7 },	  { STATISTIC_SAMPLES, 4 }, { STATISTIC_WAITING, 2 },
	{ STATISTIC_BLOCKED, 2 }, { STATISTIC_READY, 1 },   { STATISTIC_AVERAGE, 3 },
	{ STATISTIC_MOST, 1 },	  { STATISTIC_NAME },
};

static const struct field compared[] = {
	{ STATISTIC_CALLS, 8 },
	{ STATISTIC_CALLS, 6, SIDE_CHANGE },
	{ STATISTIC_TOTAL, 9 },
	{ STATISTIC_TOTAL, 9, SIDE_CHANGE },
	{ STATISTIC_SHARE, 2 },
	{ STATISTIC_OWN, 3 },
	{ STATISTIC_OWN, 3, SIDE_CHANGE },
	{ STATISTIC_NAME },
};

static struct fields alone_fields = { alone, 1 }, compared_fields = { compared, 2 };
static struct tree_state top_down = { "call tree" };

static struct tree_state *state_of(const struct browser *browser)
{
	return browser_view(browser)->state;
}

static void load(struct browser *browser)
{
	const struct profile *profile = browser->profile;

	top_down.fields = profile->changes.before ? &compared_fields : &alone_fields;
	fields_load(top_down.fields, profile, true);
	outline_init(&top_down.outline, rowset_of(profile, &profile->tree), top_down.fields,
		     &top_down.folds);
	must_succeed(idle_threads_init(&top_down.idle, profile));
	top_down.scroller.cursor = 0;
}

static void unload(const struct view *view)
{
	(void)view;
	outline_release(&top_down.outline, &top_down.folds);
	idle_threads_release(&top_down.idle);
}

static void release(void)
{
	map_release(&top_down.folds);
}

struct line tree_view_selected(const struct browser *browser)
{
	const struct tree_state *tree = state_of(browser);

	return tree->cursor == tree->outline.root ?
		       (struct line){ 0 } :
		       rowset_line(&tree->outline.rowset, tree->cursor);
}

/* The root stands for the first line. */
static void put_cursor(struct tree_state *tree, uint32_t node)
{
	outline_reveal(&tree->outline, node);
	tree->scroller.count = outline_count_lines(&tree->outline);
	tree->scroller.cursor = outline_line_of(&tree->outline, node);
	tree->cursor = node == tree->outline.root ? outline_at(&tree->outline, 0) : node;
}

static void select_node(struct browser *browser, uint32_t node)
{
	struct tree_state *tree = state_of(browser);

	put_cursor(tree, node);
	browser_select(browser, tree_view_selected(browser), tree->outline.paths[tree->cursor]);
}

void tree_view_follow(struct browser *browser)
{
	struct tree_state *tree = state_of(browser);

	if (tree->fields->application != browser->application ||
	    tree->fields->meter != browser->meter)
		outline_resort(&tree->outline);
	tree->fields->application = browser->application;
	tree->fields->meter = browser->meter;
	outline_filter(&tree->outline, browser_filter(browser));
	put_cursor(tree, outline_seek(&tree->outline, &browser->place.focus));
}

/* Whoever filters, or weighs by a measure, wants to see every thread. */
static void show(struct browser *browser)
{
	top_down.has_idle_line =
		top_down.idle.rows.count && !browser->meter && !*browser_filter(browser);
	outline_fold_idle(&top_down.outline, top_down.has_idle_line ? &top_down.idle : NULL);
	tree_view_follow(browser);
}

static void draw_branch(const struct tree_state *tree, struct canvas *canvas, uint32_t node,
			size_t level, size_t step)
{
	bool can_grow = tree->can_grow && tree->can_grow(node);
	bool is_open = !can_grow && outline_is_open(&tree->outline, node);
	char lead[32];

	if (level < tree->first_level ||
	    (level - tree->first_level) * step > canvas_room(canvas) * 2 / 3) {
		snprintf(lead, sizeof(lead), "[%zu] ", level);
		page_skip(&canvas->page, level < tree->first_level ? 0 : canvas_room(canvas) / 2);
		canvas_put(canvas, A_DIM, lead);
	} else {
		page_skip(&canvas->page, (level - tree->first_level) * step);
	}
	if (outline_is_leaf(&tree->outline, node) && !can_grow)
		page_skip(&canvas->page, 2);
	else
		canvas_put_fold(canvas, is_open ? A_DIM : A_NORMAL, is_open);
}

static void scroll_sideways(const struct browser *browser, size_t levels)
{
	struct tree_state *tree = state_of(browser);
	struct line line = tree_view_selected(browser);

	tree->first_level = least_size(tree->first_level, size_less(line.level, levels / 3));
	if (line.level > tree->first_level + levels)
		tree->first_level = line.level - levels;
}

void tree_view_draw(struct browser *browser, struct canvas *canvas)
{
	struct tree_state *tree = state_of(browser);
	char heading[80];
	size_t end, room, step;
	uint32_t node;

	if (!tree->scroller.count) {
		display_explain_no_rows(browser, canvas);
		return;
	}
	room = fields_fit(tree->fields, browser->profile, canvas->width);
	step = room < ROOMY_NAMES ? 1 : 2;
	scroll_sideways(browser, room / 2 / step);
	if (tree->first_level)
		snprintf(heading, sizeof(heading), "%s, from level %zu", tree->heading,
			 tree->first_level);
	fields_draw_headings(tree->fields, canvas, tree->first_level ? heading : tree->heading);
	end = scroller_fit(&tree->scroller, size_less(canvas_lines(canvas), tree->has_idle_line));
	node = outline_at(&tree->outline, tree->scroller.top);
	for (size_t i = tree->scroller.top; i < end;
	     i++, node = outline_after(&tree->outline, node)) {
		struct line line = rowset_line(&tree->outline.rowset, node);

		canvas->is_selected = node == tree->cursor;
		fields_draw(tree->fields, canvas, &line);
		draw_branch(tree, canvas, node, line.level, step);
		row_label_draw(canvas, &line, tree->outline.rowset.pairs, false,
			       match_line(browser->search, &line));
	}
	if (tree->has_idle_line)
		idle_line_draw(canvas, &tree->idle.all);
}

/* Returns the node that the cursor goes to. */
static uint32_t fold(struct browser *browser, enum action action, uint32_t node)
{
	struct tree_state *tree = state_of(browser);
	struct outline *outline = &tree->outline;
	bool is_open = !outline_is_leaf(outline, node) && outline_is_open(outline, node);

	switch (action) {
	case ACTION_RIGHT:
	case ACTION_OPEN:
		if (is_open && action == ACTION_RIGHT)
			return outline_after(outline, node);
		outline_set_open(outline, node, true);
		return node;
	case ACTION_LEFT:
	case ACTION_CLOSE:
		if (!is_open && outline->parents[node] != outline->root)
			node = outline->parents[node];
		if (is_open || action == ACTION_CLOSE)
			outline_set_open(outline, node, false);
		return node;
	case ACTION_OPEN_ALL:
	case ACTION_CLOSE_ALL:
		outline_set_all_open(outline, action == ACTION_OPEN_ALL);
		while (!outline_is_open(outline, outline->parents[node]))
			node = outline->parents[node];
		return node;
	case ACTION_ENTER:
		outline_set_open(outline, node, !is_open);
		return node;
	default:
		return outline_open_hot_path(outline, tree->scroller.cursor ? node : outline->root,
					     browser_weight(browser));
	}
}

bool tree_view_act(struct browser *browser, enum action action)
{
	struct tree_state *tree = state_of(browser);

	if (!tree->scroller.count)
		return action == ACTION_HOT_PATH;
	if (scroller_move(&tree->scroller, action)) {
		select_node(browser, outline_at(&tree->outline, tree->scroller.cursor));
	} else if (fields_act(tree->fields, action)) {
		outline_resort(&tree->outline);
		select_node(browser, tree->scroller.cursor ? tree->cursor : tree->outline.root);
	} else if ((action >= ACTION_OPEN && action <= ACTION_HOT_PATH) || action == ACTION_LEFT ||
		   action == ACTION_RIGHT ||
		   (action == ACTION_ENTER && !tree_view_selected(browser).function)) {
		select_node(browser, fold(browser, action, tree->cursor));
	} else {
		return false;
	}
	return true;
}

bool tree_view_find(struct browser *browser, int direction)
{
	struct tree_state *tree = state_of(browser);
	uint32_t node = outline_find(&tree->outline, browser->search, tree->cursor, direction);

	if (node != tree->outline.root)
		select_node(browser, node);
	return node != tree->outline.root;
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	if (fields_add_options(top_down.fields, words, "/tree", TABLE_CALL_TREE))
		words_add(words, "/threshold:0");
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" },
	{ ACTION_LOCKS, "locks" },
	{ ACTION_HOT_PATH, "hot path" },
	{ ACTION_BOTTOM_UP, "bottom-up" },
	{ ACTION_OPEN, "fold" },
	{ ACTION_ENTER, "callers" },
	{ ACTION_SOURCE, "hot lines" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_RECURSION, "recursion" },
	{ ACTION_SORT, "sort" },
	{ ACTION_FILTER, "filter" },
	{ ACTION_OPEN_ALL, "fold all" },
	{ ACTION_SLOWEST, "slowest call" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },
	{ ACTION_EDIT, "source" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

const struct view tree_view = {
	.name = "Tree",
	.profile_kind = PROFILE_ROWS,
	.table = TABLE_CALL_TREE,
	.filter = VIEW_FILTER_SHARED,
	.hints = hints,
	.is_weighed = true,
	.state = &top_down,
	.load = load,
	.unload = unload,
	.show = show,
	.draw = tree_view_draw,
	.act = tree_view_act,
	.find = tree_view_find,
	.selected = tree_view_selected,
	.add_options = add_options,
	.release = release,
};
