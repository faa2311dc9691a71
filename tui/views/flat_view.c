/* Connects a flat table to the browser's filter, search and focus. */
#include "tui/views/flat_view.h"

#include "report/table/tables.h"
#include "tui/browser/display.h"
#include "tui/widgets/call_times.h"

const struct field flat_view_compared_fields[] = {
	{ STATISTIC_CALLS, 6 }, { STATISTIC_CALLS, 6, SIDE_CHANGE },
	{ STATISTIC_TOTAL, 4 }, { STATISTIC_TOTAL, 4, SIDE_CHANGE },
	{ STATISTIC_OWN, 9 },	{ STATISTIC_OWN, 9, SIDE_CHANGE },
	{ STATISTIC_SHARE, 2 }, { STATISTIC_NAME },
};

static struct flat_table *table_of(const struct view *view)
{
	return &((struct flat_view *)view->state)->table;
}

void flat_view_load(struct browser *browser, const struct rows *rows)
{
	struct flat_view *state = browser_view(browser)->state;

	flat_table_load(&state->table, rowset_of(browser->profile, rows),
			browser->profile->changes.before ? &state->compared : &state->alone);
}

void flat_view_unload(const struct view *view)
{
	flat_table_unload(table_of(view));
}

void flat_view_show(struct browser *browser)
{
	flat_table_show(table_of(browser_view(browser)), browser_filter(browser),
			browser->application, browser_meter(browser), &browser->place.focus);
}

struct line flat_view_selected(const struct browser *browser)
{
	return flat_table_selected(table_of(browser_view(browser)));
}

void flat_view_draw_table(struct browser *browser, struct canvas *canvas)
{
	struct flat_table *table = table_of(browser_view(browser));

	if (table->shown.count)
		flat_table_draw(table, canvas, browser->search);
	else
		display_explain_no_rows(browser, canvas);
}

void flat_view_draw(struct browser *browser, struct canvas *canvas)
{
	struct line line = flat_view_selected(browser);

	if (line.profile)
		call_times_draw(canvas, &line);
	flat_view_draw_table(browser, canvas);
}

bool flat_view_act(struct browser *browser, enum action action)
{
	return browser_select_if(browser, flat_table_act(table_of(browser_view(browser)), action));
}

bool flat_view_find(struct browser *browser, int direction)
{
	return browser_select_if(browser, flat_table_find(table_of(browser_view(browser)),
							  browser->search, direction));
}

void flat_view_add_options(const struct browser *browser, struct words *words)
{
	if (fields_add_options(table_of(browser_view(browser))->fields, words, "/functions",
			       TABLE_FUNCTION))
		words_add(words, "/threshold:0");
}
