/*
 * The Flame view: a flame graph, with callers above their callees. A frame is as wide as its total
 * time or measure, and one that would be less than a column wide is left out until a zoom brings it
 * in.
 */
#include "common/query/funcspec.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/notes.h"
#include "report/table/tables.h"
#include "tui/browser/browser.h"
#include "tui/model/match.h"
#include "tui/model/titles.h"
#include "tui/screen/spots.h"
#include "tui/views/views.h"
#include "tui/widgets/idle_line.h"
#include "tui/widgets/outline.h"
#include "tui/widgets/row_label.h"
#include "tui/widgets/scroller.h"

#include <stdlib.h>
#include <string.h>

enum { STATUS_LINES = 2, LEAST_LABEL = 3, ROOMY_LABEL = 12, TINT_STEP = 2000, STRONGEST_TINT = 5 };

struct frame {
	uint32_t node, depth;
	size_t left, right;
	uint64_t start; /* from the left edge of the zoom */
};

static struct {
	struct outline outline;
	struct idle_threads idle;
	ARRAY(struct frame) frames; /* by depth, and then from left to right */
	uint32_t zoom;		    /* a node, or the root */
	unsigned weight;	    /* as rowset_weight takes it */
	size_t width, cursor;	    /* cursor is a frame */
	struct scroller depths;
	const char *search; /* for which found holds */
	uint64_t found;
} flame;

static void load(struct browser *browser)
{
	outline_init(&flame.outline, rowset_of(browser->profile, &browser->profile->tree), NULL,
		     NULL);
	must_succeed(idle_threads_init(&flame.idle, browser->profile));
	flame.width = 0;
}

static void unload(const struct view *view)
{
	(void)view;
	outline_release(&flame.outline, NULL);
	idle_threads_release(&flame.idle);
	array_release(flame.frames);
}

static uint64_t weight_of(uint32_t node)
{
	const uint32_t *children;
	uint64_t weight = 0;
	size_t count;

	if (node != flame.outline.root)
		return outline_weight(&flame.outline, node, flame.weight);
	for (children = outline_children(&flame.outline, node, &count); count--;)
		weight += outline_weight(&flame.outline, children[count], flame.weight);
	return weight;
}

static size_t column_of(uint64_t weight, uint64_t whole)
{
	return (size_t)(((unsigned __int128)weight * flame.width + whole / 2) / whole);
}

static void add_children(struct frame parent, uint64_t whole)
{
	size_t count;
	const uint32_t *children = outline_children(&flame.outline, parent.node, &count);
	uint64_t start = parent.start;

	for (size_t i = 0; whole && i < count; i++) {
		uint64_t weight = weight_of(children[i]);
		struct frame frame = { children[i], parent.depth + 1, column_of(start, whole),
				       column_of(start + weight, whole), start };

		if (frame.left < frame.right && column_of(weight, whole))
			array_push(flame.frames, frame);
		start += weight;
	}
}

/* The zoom and all above it take the whole width. */
static void lay_out(void)
{
	const struct outline *outline = &flame.outline;
	uint64_t whole = weight_of(flame.zoom);
	size_t above = 0;

	for (uint32_t node = flame.zoom; node != outline->root; node = outline->parents[node])
		above++;
	must_succeed(array_reserve(flame.frames, above + 1));
	flame.frames.count = above;
	for (uint32_t node = flame.zoom, depth = (uint32_t)above; depth--;
	     node = outline->parents[node])
		flame.frames.items[depth] = (struct frame){ node, depth, 0, flame.width };
	add_children((struct frame){ flame.zoom, (uint32_t)above - 1 }, whole);
	for (size_t i = above; i < flame.frames.count; i++)
		add_children(flame.frames.items[i], whole);
	flame.depths.count =
		flame.frames.count ? flame.frames.items[flame.frames.count - 1].depth + 1 : 0;
	flame.cursor = size_less(above, 1);
	flame.search = NULL;
}

static uint32_t cursor_node(void)
{
	return flame.frames.count ? flame.frames.items[flame.cursor].node : flame.outline.root;
}

static struct focus focus_at(uint32_t node)
{
	struct line line = node == flame.outline.root ? (struct line){ 0 } :
							rowset_line(&flame.outline.rowset, node);

	return line.row ? focus_of(&line, flame.outline.paths[node]) : NO_FOCUS;
}

static bool put_cursor(uint32_t node)
{
	for (size_t i = 0; i < flame.frames.count; i++) {
		if (flame.frames.items[i].node == node) {
			flame.cursor = i;
			return true;
		}
	}
	return false;
}

/* If it is too narrow or outside the zoom, zoom as little as gives it room for a few letters. */
static void bring_in(struct browser *browser, uint32_t node)
{
	const struct outline *outline = &flame.outline;
	unsigned __int128 most;

	if (node == outline->root || put_cursor(node) || !weight_of(node))
		return;
	most = (unsigned __int128)weight_of(node) * (flame.width / LEAST_LABEL);
	for (flame.zoom = node; most && flame.zoom != outline->root &&
				weight_of(outline->parents[flame.zoom]) <= most;)
		flame.zoom = outline->parents[flame.zoom];
	browser->place.zoom = focus_at(flame.zoom);
	lay_out();
	put_cursor(node);
}

static void show(struct browser *browser)
{
	outline_fold_idle(&flame.outline,
			  flame.idle.rows.count && !browser->meter ? &flame.idle : NULL);
	flame.weight = browser_weight(browser);
	flame.width = (size_t)COLS;
	flame.zoom = outline_seek(&flame.outline, &browser->place.zoom);
	if (flame.outline.paths[flame.zoom] != browser->place.zoom.path || !weight_of(flame.zoom))
		flame.zoom = flame.outline.root;
	lay_out();
	bring_in(browser, outline_seek(&flame.outline, &browser->place.focus));
}

static struct line selected(const struct browser *browser)
{
	(void)browser;
	return flame.frames.count ? rowset_line(&flame.outline.rowset, cursor_node()) :
				    (struct line){ 0 };
}

/* In a comparison, redder is slower and greener is quicker. */
static attr_t tint_of(const struct line *line, const struct frame *frame)
{
	uint64_t now = rowset_weight(&flame.outline.rowset, frame->node, flame.weight), before,
		 change;

	if (!flame.outline.rowset.pairs && line->function)
		return colours_tint(line->function->is_inlined ? TINT_INLINED : TINT_WARM,
				    (uint32_t)map_hash(line->row->function));
	before =
		line->before && flame.weight < TIME_KINDS ? line->before->time_ns[flame.weight] : 0;
	if (flame.weight >= TIME_KINDS) {
		struct cell cell = line_cell(
			line,
			&(struct column){ .quantity = QUANTITY_METER,
					  .kind = METER_KIND(flame.weight - TIME_KINDS, INCLUSIVE),
					  .side = SIDE_BEFORE });

		before = cell.type == CELL_NONE ? now : cell.value;
	}
	change = share_of(now > before ? now - before : before - now, before);
	if (!flame.outline.rowset.pairs || (before && change < TINT_STEP / 4))
		return colours_tint(TINT_QUIET, 0);
	return colours_tint(now > before ? TINT_MORE : TINT_LESS,
			    before ? (uint32_t)least_size(change / TINT_STEP, STRONGEST_TINT) :
				     STRONGEST_TINT);
}

/* In little room, a name's last part is simply cut off at the frame's edge. */
static void draw_label(struct canvas *box, const char *name)
{
	char *bare = function_name_bare(name), *typed = function_name_by_type(bare);
	const char *last = typed, *rest;

	while ((rest = function_name_after_scope(last)))
		last = rest;
	if (canvas_room(box) < ROOMY_LABEL && text_width(last) > canvas_room(box))
		page_left(&box->page, STYLE_PLAIN, 0, last);
	else
		page_function(&box->page, STYLE_PLAIN, canvas_room(box), name);
	free(typed);
	free(bare);
}

/* It is drawn only if it fits whole. */
static void draw_note(struct canvas *box, attr_t tint, const struct line *line)
{
	char *note = row_note(line->function, line->row, ANY_WIDTH);

	if (text_width(note) <= canvas_room(box))
		canvas_put(box, tint, note);
	free(note);
}

static void draw_frame(const struct browser *browser, struct canvas *canvas,
		       const struct frame *frame)
{
	struct line line = rowset_line(&flame.outline.rowset, frame->node);
	size_t width = frame->right - frame->left;
	char *name = line.function ? must_strdup(line.name) : title_of_group(&line);
	attr_t tint = tint_of(&line, frame);
	bool has_colour = tint, is_inlined = line.function && line.function->is_inlined;
	struct canvas box;

	if (frame->node == cursor_node())
		tint = A_REVERSE | A_BOLD;
	else if (match_line(browser->search, &line))
		tint = colours_found();
	canvas_init(&box, canvas->top + frame->depth - flame.depths.top, frame->left, 1, width);
	canvas_add_spot(&box, width, ACTION_POINT, (size_t)(frame - flame.frames.items));
	box.forced = tint;
	canvas_put(&box, tint, is_inlined ? glyph("┊", ":") : glyph("▏", "|"));
	if (width > LEAST_LABEL)
		draw_label(&box, name);
	box.page.owed_spaces = 0;
	draw_note(&box, tint, &line);
	canvas_repeat(&box, has_colour || tint ? tint : A_DIM,
		      has_colour || tint ? " " : glyph("·", "."), canvas_room(&box));
	free(name);
}

static void draw_status(const struct browser *browser, struct canvas *canvas)
{
	static const struct field alone[] = { { STATISTIC_CALLS, 5 },	{ STATISTIC_TOTAL, 9 },
					      { STATISTIC_SHARE, 6 },	{ STATISTIC_OWN, 7 },
					      { STATISTIC_SAMPLES, 4 }, { STATISTIC_NAME } };
	static const struct field compared[] = { { STATISTIC_CALLS, 5 },
						 { STATISTIC_TOTAL, 9 },
						 { STATISTIC_TOTAL, 9, SIDE_CHANGE },
						 { STATISTIC_SHARE, 6 },
						 { STATISTIC_NAME } };
	struct fields fields = { flame.outline.rowset.pairs ? compared : alone, 1,
				 .is_unsorted = true, .application = browser->application,
				 .meter = browser->meter };
	struct line line = selected(browser);
	char heading[80];

	snprintf(heading, sizeof(heading), "level %u", line.level);
	if (*browser->search && flame.search != browser->search)
		flame.found = outline_found_weight(&flame.outline, browser->search, flame.weight);
	flame.search = browser->search;
	if (*browser->search)
		snprintf(heading, sizeof(heading), "matches: %s, %s",
			 (browser->meter ? meter_figure(browser->meter - 1, flame.found) :
					   figure_time(flame.found))
				 .text,
			 figure_share(share_of(flame.found, weight_of(flame.outline.root))).text);
	fields_load(&fields, browser->profile, true);
	fields_fit(&fields, browser->profile, canvas->width);
	fields_draw_headings(&fields, canvas, heading);
	fields_draw(&fields, canvas, &line);
	row_label_draw(canvas, &line, flame.outline.rowset.pairs, false, false);
}

/* The first frame at a depth, or below it. */
static size_t first_at(size_t depth)
{
	size_t low = 0;

	for (size_t high = flame.frames.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (flame.frames.items[middle].depth < depth)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	struct canvas status;
	size_t end;

	/* A screen that is too small to show anything must not change the zoom. */
	if (!canvas->height)
		return;
	if (flame.width != (size_t)COLS)
		show(browser);
	if (!flame.frames.count) {
		if (browser->meter)
			canvas_explain(
				canvas,
				"Nothing here has any of this measure. m goes on to the next.");
		else
			canvas_explain(canvas, "No time was recorded here. The summary says why.");
		return;
	}
	flame.depths.cursor = flame.frames.items[flame.cursor].depth;
	end = scroller_fit(&flame.depths,
			   size_less(canvas->height, STATUS_LINES + !!flame.outline.idle));
	for (size_t i = first_at(flame.depths.top), last = first_at(end); i < last; i++)
		draw_frame(browser, canvas, &flame.frames.items[i]);
	if (flame.outline.idle && canvas->height > STATUS_LINES) {
		canvas_init(&status, canvas->top + canvas->height - STATUS_LINES - 1, 0, 1,
			    canvas->width);
		idle_line_draw(&status, &flame.idle.all);
	}
	canvas_init(&status, canvas->top + size_less(canvas->height, STATUS_LINES), 0,
		    least_size(canvas->height, STATUS_LINES), canvas->width);
	draw_status(browser, &status);
}

static void select_cursor(struct browser *browser)
{
	browser_select(browser, selected(browser), flame.outline.paths[cursor_node()]);
}

/* Up to the parent, or down to the widest child. */
static void step(bool upwards)
{
	const struct frame *from = &flame.frames.items[flame.cursor];
	size_t depth = upwards ? size_less(from->depth, 1) : from->depth + 1, widest = 0;
	const uint32_t *parents = flame.outline.parents;

	for (size_t i = first_at(depth), end = first_at(depth + 1); i < end; i++) {
		const struct frame *frame = &flame.frames.items[i];

		if ((upwards ? parents[from->node] == frame->node :
			       parents[frame->node] == from->node) &&
		    frame->right - frame->left > widest) {
			flame.cursor = i;
			widest = frame->right - frame->left;
		}
	}
}

static bool move_cursor(enum action action)
{
	size_t depth = flame.frames.items[flame.cursor].depth;

	if (action == ACTION_LEFT || action == ACTION_RIGHT) {
		flame.cursor -= action == ACTION_LEFT && flame.cursor > first_at(depth);
		flame.cursor += action == ACTION_RIGHT && flame.cursor + 1 < first_at(depth + 1);
		return true;
	}
	flame.depths.cursor = depth;
	if (!scroller_move(&flame.depths, action))
		return false;
	for (size_t last = SIZE_MAX;
	     last != flame.cursor &&
	     flame.frames.items[flame.cursor].depth != flame.depths.cursor;) {
		last = flame.cursor;
		step(flame.depths.cursor < depth);
	}
	return true;
}

static void zoom_to(struct browser *browser, uint32_t node)
{
	struct place place;

	if (node == flame.zoom)
		return;
	select_cursor(browser);
	place = browser->place;
	place.zoom = focus_at(node);
	/* A cursor that has become too narrow would pull the zoom back in. */
	for (uint32_t at = cursor_node();
	     at != node && at != flame.outline.root &&
	     (unsigned __int128)weight_of(at) * flame.width < weight_of(node);) {
		at = flame.outline.parents[at];
		place.focus = focus_at(at);
	}
	browser_go(browser, place);
}

static bool act(struct browser *browser, enum action action)
{
	if (!flame.frames.count)
		return false;
	if (action == ACTION_ENTER || action == ACTION_OPEN) {
		zoom_to(browser, cursor_node());
	} else if (action == ACTION_CLOSE || action == ACTION_CLOSE_ALL) {
		zoom_to(browser, action == ACTION_CLOSE && flame.zoom != flame.outline.root ?
					 flame.outline.parents[flame.zoom] :
					 flame.outline.root);
	} else if (action == ACTION_HOT_PATH) {
		bring_in(browser, outline_hot_path(&flame.outline, cursor_node(), flame.weight));
		select_cursor(browser);
	} else if (action == ACTION_POINT) {
		flame.cursor = spots_value();
		select_cursor(browser);
	} else if (move_cursor(action)) {
		select_cursor(browser);
	} else {
		return false;
	}
	return true;
}

static bool find(struct browser *browser, int direction)
{
	uint32_t node = outline_find(&flame.outline, browser->search, cursor_node(), direction);

	if (node == flame.outline.root)
		return false;
	bring_in(browser, node);
	select_cursor(browser);
	return true;
}

static void add_options(const struct browser *browser, struct words *words)
{
	static const struct field total[] = { { STATISTIC_TOTAL }, { STATISTIC_NAME } };

	if (fields_add_options(&(struct fields){ total, .application = browser->application,
						 .meter = browser->meter },
			       words, "/tree", TABLE_CALL_TREE))
		words_add(words, "/threshold:0");
}

static const struct hint hints[] = {
	{ ACTION_MEASURE, "measure" },
	{ ACTION_OPEN, "zoom" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_HOT_PATH, "hot path" },
	{ ACTION_SOURCE, "hot lines" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },
	{ ACTION_SLOWEST, "slowest call" },
	{ ACTION_EDIT, "source" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ ACTION_RECURSION, "recursion" },
	{ 0 },
};

const struct view flame_view = {
	.name = "Flame",
	.profile_kind = PROFILE_ROWS,
	.table = TABLE_CALL_TREE,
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
};
