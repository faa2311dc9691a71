/* vsperfreport's summary, in which the functions can be selected. */
#include "report/text/summary.h"
#include "tui/browser/browser.h"
#include "tui/widgets/page_buffer.h"
#include "tui/widgets/scroller.h"

static struct {
	const struct profile *profile;
	struct sheet sheet;
	size_t width;
	struct list list;
} summary;

static void lay_out(size_t width)
{
	sheet_release(&summary.sheet);
	sheet_init(&summary.sheet, width);
	summary_write(&summary.sheet.page, summary.profile);
	summary.width = width;
	summary.list.count = summary.sheet.lines.count;
}

static void load(struct browser *browser)
{
	summary.profile = browser->profile;
	lay_out((size_t)COLS);
}

static void unload(const struct view *view)
{
	(void)view;
	sheet_release(&summary.sheet);
}

static const struct row *row_at(size_t line)
{
	return line < summary.list.count ? summary.sheet.lines.items[line].subject : NULL;
}

static struct line selected(const struct browser *browser)
{
	const struct row *row = row_at(summary.list.cursor);

	return row ? line_of_row(browser->profile, NULL, row) : (struct line){ 0 };
}

static void show(struct browser *browser)
{
	uint32_t function = browser->place.subject.function;
	const struct row *row = row_at(summary.list.cursor);

	if (function == NO_INDEX || (row && row->function == function))
		return;
	summary.list.cursor = 0;
	for (size_t line = summary.list.count; line--;)
		if (row_at(line) && row_at(line)->function == function)
			summary.list.cursor = line;
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t end;

	if (canvas->width != summary.width)
		lay_out(canvas->width);
	end = list_fit(&summary.list, canvas->height);
	for (size_t line = summary.list.top; line < end; line++) {
		canvas->is_selected = line == summary.list.cursor;
		sheet_draw_line(&summary.sheet, line, canvas, browser->search);
	}
}

static bool matches(const struct list *list, const char *search, size_t line)
{
	(void)list;
	return sheet_line_matches(&summary.sheet, line, search);
}

static bool select_if(struct browser *browser, bool has_moved)
{
	if (has_moved && selected(browser).function)
		browser_select(browser, selected(browser), 0);
	return has_moved;
}

static bool act(struct browser *browser, enum action action)
{
	return select_if(browser, list_move(&summary.list, action));
}

static bool find(struct browser *browser, int direction)
{
	return select_if(browser, list_find(&summary.list, direction, matches, browser->search));
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	words_add(words, "/summary");
}

static const struct hint hints[] = {
	{ ACTION_NEXT_VIEW, "next view" },
	{ ACTION_HOT_PATH, "hot path" },
	{ ACTION_ENTER, "callers" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_LATER, "slice" },
	{ ACTION_SLOWEST, "slowest call" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

const struct view summary_view = {
	.name = "Summary",
	.need = NEED_SUMMARY,
	.table = -1,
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
