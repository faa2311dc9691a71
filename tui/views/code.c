/* The Code view: the source lines in which most samples fell, above the selected one's text. */
#include "common/text.h"
#include "report/table/source_file.h"
#include "report/table/tables.h"
#include "report/text/print.h"
#include "tui/actions/function.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"
#include "tui/model/titles.h"
#include "tui/views/views.h"
#include "tui/widgets/hot_lines.h"
#include "tui/widgets/scroller.h"

#include <stdlib.h>

enum {
	GAP = 2,
	LEAST_SITE_WIDTH = 24,
	OWNER_WIDTH = 18,
	NUMBER_WIDTH = 7,
	CONTEXT_LINES = 2,
	PANE_LINES = 2 * CONTEXT_LINES + 2,
	LEAST_HEIGHT = 15,
};

static struct {
	const struct profile *profile;
	ARRAY(const struct site *) sites; /* those that pass the filter, hottest first */
	struct scroller scroller;
	const char *path; /* of the file that was read last, or NULL */
	struct source_file file;
} hot;

static void load(struct browser *browser)
{
	hot.profile = browser->profile;
}

static void unload(const struct view *view)
{
	(void)view;
	array_release(hot.sites);
}

static void release(void)
{
	source_file_release(&hot.file);
}

static const struct site *at_cursor(void)
{
	return hot.scroller.cursor < hot.sites.count ? hot.sites.items[hot.scroller.cursor] : NULL;
}

static bool site_matches(const char *pattern, const struct site *site)
{
	const struct trace_line *source = site->source;

	return match_function(pattern, &hot.profile->trace->functions.items[site->function]) ||
	       (source && (match_text(pattern, path_base_name(source->file)) ||
			   match_text(pattern, source->inlined)));
}

static int hottest_first(const void *left, const void *right)
{
	const struct site *a = *(const struct site *const *)left;
	const struct site *b = *(const struct site *const *)right;

	return a->sampled_ns != b->sampled_ns ? COMPARE(b->sampled_ns, a->sampled_ns) :
						COMPARE(a, b);
}

/* The cursor stays on a line of the focus, or else goes to the hottest of those. */
static void show(struct browser *browser)
{
	const char *filter = browser_filter(browser);
	uint32_t function = browser->place.focus.function;
	const struct site *was = at_cursor();

	hot.sites.count = 0;
	array_each(site, hot.profile->lines.all)
		if (!*filter || site_matches(filter, site))
			array_push(hot.sites, site);
	array_sort(hot.sites, hottest_first);
	hot.scroller.count = hot.sites.count;
	hot.scroller.cursor = 0;
	for (size_t i = hot.sites.count; i--;) {
		if (hot.sites.items[i]->function != function)
			continue;
		hot.scroller.cursor = i;
		if (hot.sites.items[i] == was)
			break;
	}
}

static struct line selected(const struct browser *browser)
{
	const struct site *site = at_cursor();

	array_each(row, browser->profile->functions.all)
		if (site && row->function == site->function && row->section == site->section)
			return line_of_row(browser->profile, &browser->profile->functions, row);
	return (struct line){ 0 };
}

static void draw_owner(struct canvas *canvas, const struct section *section)
{
	const struct rows *tree = &hot.profile->tree;
	struct line root = line_of_row(hot.profile, tree, &tree->all.items[section->root]);
	char *title = title_of_group(&root);

	page_skip(&canvas->page, 1);
	page_left(&canvas->page, STYLE_FAINT, canvas_room(canvas), title);
	free(title);
}

static void draw_site(const struct browser *browser, struct canvas *canvas, const struct site *site)
{
	const struct section *section = &hot.profile->sections.items[site->section];
	bool with_owner = hot.profile->sections.count > 1;
	size_t room;

	hot_lines_draw_figures(canvas, site->samples, site->sampled_ns,
			       profile_whole(hot.profile, section->piece)->sampled_ns);
	page_skip(&canvas->page, GAP);
	room = size_less(canvas_room(canvas), with_owner ? OWNER_WIDTH : 0);
	canvas->forced = site_matches(browser->search, site) ? colours_found() : 0;
	print_site(&canvas->page, browser->trace, site,
		   room > LEAST_SITE_WIDTH ? room : LEAST_SITE_WIDTH);
	canvas->forced = 0;
	if (with_owner)
		draw_owner(canvas, section);
	page_end_line(&canvas->page);
}

static void draw_text(struct canvas *pane, uint64_t selected_line)
{
	uint64_t first = selected_line > CONTEXT_LINES ? selected_line - CONTEXT_LINES : 1;

	for (uint64_t line = first; canvas_lines(pane) && source_file_line(&hot.file, line);
	     line++) {
		char number[CELL_MAX_BYTES];

		cell_print(number, (struct cell){ CELL_NUMBER, line });
		page_right(&pane->page, STYLE_FAINT, NUMBER_WIDTH, number);
		page_left(&pane->page, STYLE_STRONG, 3, line == selected_line ? " >" : "");
		page_left(&pane->page, line == selected_line ? STYLE_STRONG : STYLE_PLAIN, 0,
			  source_file_line(&hot.file, line));
		page_end_line(&pane->page);
	}
}

/* The pane takes its lines from the bottom of the canvas. */
static void draw_pane(struct canvas *canvas, const struct trace_line *source)
{
	struct canvas pane;

	canvas->height -= PANE_LINES;
	canvas_init(&pane, canvas->top + canvas->height, 0, PANE_LINES, canvas->width);
	canvas_begin_rule(&pane);
	page_left(&pane.page, STYLE_STRONG, size_less(canvas_room(&pane), 1),
		  source ? source->file : "no line");
	canvas_end_rule(&pane);
	if (!source) {
		page_paragraph(&pane.page, STYLE_PLAIN, " ", "This code has no debug information.");
		return;
	}
	if (source->file != hot.path || source->line > hot.file.lines.count) {
		source_file_release(&hot.file);
		source_file_init(&hot.file, hot.profile->trace, source->file, source->line);
		hot.path = source->file;
	}
	if (hot.file.problem)
		page_paragraph(&pane.page, STYLE_WARNING, "! ", "%s", hot.file.problem);
	draw_text(&pane, source->line);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t end;

	if (display_explain_no_samples(browser, canvas))
		return;
	if (!hot.profile->lines.all.count)
		canvas_explain(canvas, "No sample fell in this part of the run.");
	else if (!hot.sites.count)
		display_explain_no_rows(browser, canvas);
	if (!at_cursor())
		return;
	if (canvas->height >= LEAST_HEIGHT)
		draw_pane(canvas, at_cursor()->source);
	hot_lines_draw_headings(canvas);
	page_skip(&canvas->page, GAP);
	page_left(&canvas->page, STYLE_FAINT, 0, "line");
	page_end_line(&canvas->page);
	end = scroller_fit(&hot.scroller, canvas_lines(canvas));
	for (size_t i = hot.scroller.top; i < end; i++) {
		canvas->is_selected = i == hot.scroller.cursor;
		draw_site(browser, canvas, hot.sites.items[i]);
	}
}

static void open_source(struct browser *browser, const struct site *site)
{
	const struct section *section = &hot.profile->sections.items[site->section];
	struct place place;

	browser->place.focus =
		(struct focus){ site->function, hot.profile->owners.all.items[section->owner].first,
				section->piece };
	place = browser->place;
	place.view = &source_view;
	place.centre = place.focus;
	place.source_line = site->source ? site->source->own_line : 0;
	browser_go(browser, place);
}

static bool act(struct browser *browser, enum action action)
{
	const struct site *site = at_cursor();

	if (site && (action == ACTION_ENTER || action == ACTION_SOURCE))
		open_source(browser, site);
	else if (site && site->source && action == ACTION_EDIT)
		function_edit_line(browser, site->source->file, site->source->line);
	else
		return browser_select_if(browser, scroller_move(&hot.scroller, action));
	return true;
}

static bool matches(const void *context, const char *search, size_t row)
{
	(void)context;
	return site_matches(search, hot.sites.items[row]);
}

static bool find(struct browser *browser, int direction)
{
	return browser_select_if(
		browser, scroller_find(&hot.scroller, direction, matches, NULL, browser->search));
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	words_add(words, "/lines");
	words_add(words, "/threshold:0");
}

static const struct hint hints[] = {
	{ ACTION_ENTER, "source" },    { ACTION_EDIT, "edit" },
	{ ACTION_SEARCH, "search" },   { ACTION_FILTER, "filter" },
	{ ACTION_LATER, "slice" },     { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" }, { 0 },
};

const struct view code_view = {
	.name = "Code",
	.profile_kind = PROFILE_FLAT,
	.table = TABLE_LINE,
	.filter = VIEW_FILTER_OWN,
	.hints = hints,
	.needs_samples = true,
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
