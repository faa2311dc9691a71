/* The Summary view: vsperfreport's summary, in which the functions can be selected. */
#include "report/text/summary.h"
#include "report/trace/snapshot.h"
#include "tui/browser/browser.h"
#include "tui/views/views.h"
#include "tui/widgets/page_buffer.h"
#include "tui/widgets/scroller.h"

static struct {
	const struct profile *profile;
	struct page_buffer buffer;
	size_t width;
	struct scroller scroller;
} summary;

static void lay_out(size_t width)
{
	page_buffer_release(&summary.buffer);
	page_buffer_init(&summary.buffer, width);
	summary_write(&summary.buffer.page, summary.profile);
	summary.width = width;
	summary.scroller.count = summary.buffer.lines.count;
}

static void load(struct browser *browser)
{
	summary.profile = browser->profile;
	lay_out((size_t)COLS);
}

static void unload(const struct view *view)
{
	(void)view;
	page_buffer_release(&summary.buffer);
}

static const struct row *row_at(size_t line)
{
	return line < summary.scroller.count ? summary.buffer.lines.items[line].subject : NULL;
}

static struct line selected(const struct browser *browser)
{
	const struct row *row = row_at(summary.scroller.cursor);

	return row ? line_of_row(browser->profile, NULL, row) : (struct line){ 0 };
}

static void show(struct browser *browser)
{
	uint32_t function = browser->place.focus.function;
	const struct row *row = row_at(summary.scroller.cursor);

	if (function == NO_INDEX || (row && row->function == function))
		return;
	summary.scroller.cursor = 0;
	for (size_t line = summary.scroller.count; line--;)
		if (row_at(line) && row_at(line)->function == function)
			summary.scroller.cursor = line;
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t end;

	if (canvas->width != summary.width)
		lay_out(canvas->width);
	end = scroller_fit(&summary.scroller, canvas->height);
	for (size_t line = summary.scroller.top; line < end; line++) {
		canvas->is_selected = line == summary.scroller.cursor;
		page_buffer_draw_line(&summary.buffer, line, canvas, browser->search);
	}
}

static bool matches(const void *context, const char *search, size_t line)
{
	(void)context;
	return page_buffer_line_matches(&summary.buffer, line, search);
}

static bool act(struct browser *browser, enum action action)
{
	return browser_select_if(browser, scroller_move(&summary.scroller, action));
}

static bool find(struct browser *browser, int direction)
{
	return browser_select_if(browser, scroller_find(&summary.scroller, direction, matches, NULL,
							browser->search));
}

static void add_options(const struct browser *browser, struct words *words)
{
	words_add(words, "/summary");
	if (query_opens_on_slow_call(&browser->place.query, browser->trace))
		words_add(words, "/wholewindow");
}

static const struct hint hints[] = {
	{ ACTION_LOCKS, "locks" },	    { ACTION_ALLOCATIONS, "measures" },
	{ ACTION_CAPTURES, "captured" },    { ACTION_PROCESSES, "processes" },
	{ ACTION_NEXT_VIEW, "next view" },  { ACTION_HOT_PATH, "hot path" },
	{ ACTION_ENTER, "callers" },	    { ACTION_SOURCE, "hot lines" },
	{ ACTION_SEARCH, "search" },	    { ACTION_LATER, "slice" },
	{ ACTION_SLOWEST, "slowest call" }, { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	    { 0 },
};

const struct view summary_view = {
	.name = "Summary",
	.profile_kind = PROFILE_SUMMARY,
	.table = ALL_TABLES,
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
