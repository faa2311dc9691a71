/* The Tree view: the call tree. A deep one scrolls sideways to keep the cursor's level in sight. */
#include "report/table/tables.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"
#include "tui/views/views.h"
#include "tui/widgets/outline.h"
#include "tui/widgets/row_label.h"
#include "tui/widgets/scroller.h"

enum { ROOMY_NAMES = 60 };

static const struct field alone[] = {
	{ MEASURE_CALLS, 8 },	{ MEASURE_TOTAL, 9 },	{ MEASURE_SHARE, 5 },
	{ MEASURE_OWN, 7 },	{ MEASURE_SAMPLES, 4 }, { MEASURE_WAITING, 2 },
	{ MEASURE_BLOCKED, 2 }, { MEASURE_READY, 1 },	{ MEASURE_AVERAGE, 3 },
	{ MEASURE_MOST, 1 },	{ MEASURE_NAME },
};

static const struct field compared[] = {
	{ MEASURE_CALLS, 8 },
	{ MEASURE_CALLS, 6, SIDE_CHANGE },
	{ MEASURE_TOTAL, 9 },
	{ MEASURE_TOTAL, 9, SIDE_CHANGE },
	{ MEASURE_SHARE, 2 },
	{ MEASURE_OWN, 3 },
	{ MEASURE_OWN, 3, SIDE_CHANGE },
	{ MEASURE_NAME },
};

static struct {
	struct outline outline;
	struct map folds;
	struct fields alone, compared, *fields;
	struct scroller scroller;
	uint32_t cursor; /* a node; the root if none is shown */
	size_t first_level;
} tree = { .alone = { alone, 1 }, .compared = { compared, 2 } };

static void load(struct browser *browser)
{
	const struct profile *profile = browser->profile;

	tree.fields = profile->changes.before ? &tree.compared : &tree.alone;
	fields_load(tree.fields, profile, true);
	outline_init(&tree.outline, rowset_of(profile, &profile->tree), tree.fields, &tree.folds);
	tree.scroller.cursor = 0;
}

static void unload(const struct view *view)
{
	(void)view;
	outline_release(&tree.outline, &tree.folds);
}

static void release(void)
{
	map_release(&tree.folds);
}

static struct line selected(const struct browser *browser)
{
	(void)browser;
	return tree.cursor == tree.outline.root ? (struct line){ 0 } :
						  rowset_line(&tree.outline.rowset, tree.cursor);
}

/* The root stands for the first line. */
static void put_cursor(uint32_t node)
{
	outline_reveal(&tree.outline, node);
	tree.scroller.count = outline_count_lines(&tree.outline);
	tree.scroller.cursor = outline_line_of(&tree.outline, node);
	tree.cursor = node == tree.outline.root ? outline_at(&tree.outline, 0) : node;
}

static void select_node(struct browser *browser, uint32_t node)
{
	put_cursor(node);
	browser_select(browser, selected(browser), tree.outline.paths[tree.cursor]);
}

static void show(struct browser *browser)
{
	if (tree.fields->application != browser->application ||
	    tree.fields->meter != browser->meter)
		outline_resort(&tree.outline);
	tree.fields->application = browser->application;
	tree.fields->meter = browser->meter;
	outline_filter(&tree.outline, browser_filter(browser));
	put_cursor(outline_seek(&tree.outline, &browser->place.focus));
}

static void draw_branch(struct canvas *canvas, uint32_t node, size_t level, size_t step)
{
	bool is_open = outline_is_open(&tree.outline, node);
	char lead[32];

	if (level < tree.first_level ||
	    (level - tree.first_level) * step > canvas_room(canvas) * 2 / 3) {
		snprintf(lead, sizeof(lead), "[%zu] ", level);
		page_skip(&canvas->page, level < tree.first_level ? 0 : canvas_room(canvas) / 2);
		canvas_put(canvas, A_DIM, lead);
	} else {
		page_skip(&canvas->page, (level - tree.first_level) * step);
	}
	if (outline_is_leaf(&tree.outline, node))
		page_skip(&canvas->page, 2);
	else
		canvas_put_fold(canvas, is_open ? A_DIM : A_NORMAL, is_open);
}

static void scroll_sideways(const struct browser *browser, size_t levels)
{
	struct line line = selected(browser);

	tree.first_level = least_size(tree.first_level, size_less(line.level, levels / 3));
	if (line.level > tree.first_level + levels)
		tree.first_level = line.level - levels;
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	char heading[48] = "call tree";
	size_t end, room, step;
	uint32_t node;

	if (!tree.scroller.count) {
		display_explain_no_rows(browser, canvas);
		return;
	}
	room = fields_fit(tree.fields, browser->profile, canvas->width);
	step = room < ROOMY_NAMES ? 1 : 2;
	scroll_sideways(browser, room / 2 / step);
	if (tree.first_level)
		snprintf(heading, sizeof(heading), "call tree, from level %zu", tree.first_level);
	fields_draw_headings(tree.fields, canvas, heading);
	end = scroller_fit(&tree.scroller, canvas_lines(canvas));
	node = outline_at(&tree.outline, tree.scroller.top);
	for (size_t i = tree.scroller.top; i < end;
	     i++, node = outline_after(&tree.outline, node)) {
		struct line line = rowset_line(&tree.outline.rowset, node);

		canvas->is_selected = node == tree.cursor;
		fields_draw(tree.fields, canvas, &line);
		draw_branch(canvas, node, line.level, step);
		row_label_draw(canvas, &line, tree.outline.rowset.pairs, false,
			       match_line(browser->search, &line));
	}
}

/* Returns the node that the cursor goes to. */
static uint32_t fold(struct browser *browser, enum action action, uint32_t node)
{
	struct outline *outline = &tree.outline;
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
		return outline_hot_path(outline, tree.scroller.cursor ? node : outline->root,
					browser_weight(browser));
	}
}

static bool act(struct browser *browser, enum action action)
{
	if (!tree.scroller.count)
		return action == ACTION_HOT_PATH;
	if (scroller_move(&tree.scroller, action)) {
		select_node(browser, outline_at(&tree.outline, tree.scroller.cursor));
	} else if (fields_act(tree.fields, action)) {
		outline_resort(&tree.outline);
		select_node(browser, tree.scroller.cursor ? tree.cursor : tree.outline.root);
	} else if ((action >= ACTION_OPEN && action <= ACTION_HOT_PATH) || action == ACTION_LEFT ||
		   action == ACTION_RIGHT ||
		   (action == ACTION_ENTER && !selected(browser).function)) {
		select_node(browser, fold(browser, action, tree.cursor));
	} else {
		return false;
	}
	return true;
}

static bool find(struct browser *browser, int direction)
{
	uint32_t node = outline_find(&tree.outline, browser->search, tree.cursor, direction);

	if (node != tree.outline.root)
		select_node(browser, node);
	return node != tree.outline.root;
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	if (fields_add_options(tree.fields, words, "/tree", TABLE_CALL_TREE))
		words_add(words, "/threshold:0");
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" },
	{ ACTION_LOCKS, "locks" },
	{ ACTION_HOT_PATH, "hot path" },
	{ ACTION_OPEN, "fold" },
	{ ACTION_ENTER, "callers" },
	{ ACTION_SOURCE, "hot lines" },
	{ ACTION_SEARCH, "search" },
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
	.load = load,
	.unload = unload,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.selected = selected,
	.add_options = add_options,
	.release = release,
};
