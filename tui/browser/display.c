/* Draws the whole screen, whose footer has the browser's message or else hints about keys. */
#include "tui/browser/display.h"

#include "report/profile/process_tree.h"
#include "report/table/warnings.h"
#include "tui/browser/header.h"
#include "tui/model/titles.h"
#include "tui/screen/spots.h"
#include "tui/widgets/page_buffer.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_LINES = 6, LEAST_COLUMNS = 20 };

void display_begin(const struct browser *browser, struct canvas *body)
{
	struct canvas header;

	erase();
	spots_clear();
	canvas_init(&header, 0, 0, (size_t)LINES, (size_t)COLS);
	if (LINES < LEAST_LINES || COLS < LEAST_COLUMNS) {
		canvas_put(&header, A_NORMAL, "Too small");
		canvas_init(body, 0, 0, 0, LEAST_COLUMNS);
		return;
	}
	header_draw(browser, &header);
	canvas_init(body, HEADER_LINES, 0, (size_t)LINES - HEADER_LINES - 1, (size_t)COLS);
}

static void draw_message(const struct browser *browser)
{
	struct canvas canvas;
	struct page_buffer buffer;

	page_buffer_init(&buffer, (size_t)COLS);
	page_paragraph(&buffer.page, browser->message_style,
		       browser->message_style == STYLE_WARNING ? "! " : "", "%s", browser->message);
	canvas_init_bottom(&canvas, least_size(buffer.lines.count, (size_t)LINES / 2));
	for (size_t i = 0; i < canvas.height; i++)
		page_buffer_draw_line(&buffer, i, &canvas, "");
	page_buffer_release(&buffer);
}

static bool is_worth_a_hint(const struct browser *browser, enum action action)
{
	unsigned unknown = browser->profile->unknown;

	if (action == ACTION_MEASURE)
		return meter_count(browser->trace);
	if (action == ACTION_LOCKS || action == ACTION_CAPTURES)
		return browser->trace->recorded &
		       (action == ACTION_LOCKS ? RECORDS_LOCKS : RECORDS_CAPTURES);
	if (action == ACTION_ALLOCATIONS)
		return browser->trace->recorded & (RECORDS_ALLOCS | RECORDS_COUNTERS);
	if (action == ACTION_PROCESSES)
		return trace_has_process_tree(browser->trace);
	if (unknown & UNKNOWN_SAMPLES && browser_view(browser)->needs_samples)
		return false;
	return !(action == ACTION_SLOWEST && unknown & UNKNOWN_SINGLE_CALLS) &&
	       !(action == ACTION_SOURCE && unknown & UNKNOWN_SAMPLES);
}

static void draw_hints(const struct browser *browser)
{
	static const struct hint back[] = { { ACTION_BACK, "back" }, { 0 } };
	static const struct hint searching[] = { { ACTION_NEXT, "next" }, { 0 } };
	static const struct hint always[] = { { ACTION_HELP, "help" },
					      { ACTION_QUIT, "quit" },
					      { 0 } };
	size_t reserved = strlen("  ? help  q quit");
	struct hint hints[ACTIONS] = { { 0 } }, *next = hints;
	struct canvas footer;

	for (const struct hint *hint = browser_view(browser)->hints; hint->action; hint++)
		if (is_worth_a_hint(browser, hint->action))
			*next++ = *hint;
	footer_begin(&footer);
	if (browser->history.count)
		footer_hints(&footer, back, reserved);
	if (*browser->search)
		footer_hints(&footer, searching, reserved);
	footer_hints(&footer, hints, reserved);
	footer_hints(&footer, always, 0);
}

void display_draw(struct browser *browser)
{
	struct canvas body;

	display_begin(browser, &body);
	browser_view(browser)->draw(browser, &body);
	if (browser->message)
		draw_message(browser);
	else
		draw_hints(browser);
}

void display_explain_no_rows(const struct browser *browser, struct canvas *canvas)
{
	if (browser->profile->tree.all.count)
		canvas_explain(canvas, "Nothing matches the filter %s", browser_filter(browser));
	else
		canvas_explain(canvas, "No %s were recorded here. The summary says why.",
			       browser->trace->mode == RECORDED_TRACE ? "calls" : "samples");
}

void display_explain_absence(const struct browser *browser, struct canvas *canvas,
			     uint32_t function)
{
	char *absence = title_of_absence(browser->trace, function);

	canvas_explain(canvas, "%s", absence);
	free(absence);
}

bool display_explain_no_samples(const struct browser *browser, struct canvas *canvas)
{
	if (!browser->trace->has_samples)
		canvas_explain(canvas, "The time of source lines is unknown: %s.",
			       describe_unknown(browser->trace, NULL, UNKNOWN_SAMPLES));
	return !browser->trace->has_samples;
}
