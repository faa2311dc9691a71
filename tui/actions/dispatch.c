/* Carries out the actions that mean the same in every view. */
#include "tui/actions/dispatch.h"

#include "tui/actions/export.h"
#include "tui/actions/function.h"
#include "tui/actions/measures.h"
#include "tui/actions/report_command.h"
#include "tui/actions/search.h"
#include "tui/actions/slicing.h"
#include "tui/actions/slowest.h"
#include "tui/browser/dialog.h"
#include "tui/screen/input.h"
#include "tui/screen/spots.h"
#include "tui/screen/terminal.h"

#include <stdlib.h>

static void switch_view(struct browser *browser, const struct view *view)
{
	struct place place;

	/* Until the cursor has been moved, what it rests on is what the next view should show. */
	if (browser->place.focus.function == NO_INDEX && browser_selected(browser).function)
		browser_select(browser, browser_selected(browser), 0);
	place = browser->place;
	if (view == place.view)
		return;
	place.view = view;
	place.centre = place.focus;
	browser_show(browser, place);
}

static void step_view(struct browser *browser, bool forwards)
{
	size_t index = browser_view_index(browser, browser_tab(browser)),
	       count = browser->views->count;

	do
		index = (index + (forwards ? 1 : count - 1)) % count;
	while (!browser_has_tab(browser, browser->views->all[index]));
	switch_view(browser, browser->views->all[index]);
}

static void pin(struct browser *browser)
{
	struct place place = browser->place;
	struct query *pinned = NULL;

	if (!place.pin) {
		pinned = browser_keep(browser, must_calloc(1, sizeof(*pinned)));
		*pinned = place.query;
	}
	place.pin = pinned;
	if (browser_go(browser, place) && pinned)
		browser_say(
			browser, STYLE_PLAIN,
			"Pinned. Choose another slice or filter, and the views show the change.");
}

static void change_query(struct browser *browser, enum action action)
{
	struct place place = browser->place;

	place.query.by_thread ^= action == ACTION_BY_THREAD;
	place.query.just_my_code ^= action == ACTION_MY_CODE;
	place.query.folds_recursion ^= action == ACTION_RECURSION;
	place.query.shows_idle ^= action == ACTION_IDLE;
	if (action == ACTION_ALL_THREADS)
		place.query.processes = place.query.threads = (struct filter){ 0 };
	if (!queries_agree(&place.query, &browser->place.query) && browser_go(browser, place) &&
	    action == ACTION_BY_THREAD)
		browser_say(browser, STYLE_PLAIN, "Thread groups are %s a level of the call tree.",
			    place.query.by_thread ? "now" : "no longer");
}

static void switch_mouse(struct browser *browser)
{
	bool had_mouse = terminal_take_mouse(false);

	terminal_take_mouse(!had_mouse);
	browser_say(browser, STYLE_PLAIN, "%s",
		    had_mouse ? "The mouse now selects text. X gives it back to the browser." :
				"The mouse now works the browser, if this terminal reports one.");
}

static void write_help(const struct browser *browser, struct page *page)
{
	(void)browser;
	keys_write_help(page);
}

static void act(struct browser *browser, enum action action, int key)
{
	const struct view_table *views = browser->views;
	size_t tab = key_is_mouse(key) ? spots_value() : keys_view_index(key);

	switch (action) {
	case ACTION_VIEW:
		if (tab < views->count)
			switch_view(browser, views->all[tab]);
		break;
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		step_view(browser, action == ACTION_NEXT_VIEW);
		break;
	case ACTION_BACK:
		if (!browser->history.count)
			browser->search = "";
		browser_back(browser);
		break;
	case ACTION_ENTER:
		browser_open_callers(browser);
		break;
	case ACTION_SEARCH:
		search_ask(browser);
		break;
	case ACTION_NEXT:
	case ACTION_PREVIOUS:
		search_again(browser, action == ACTION_NEXT ? 1 : -1);
		break;
	case ACTION_FILTER:
		search_ask_filter(browser);
		break;
	case ACTION_HOT_PATH:
		switch_view(browser, views->tree);
		if (browser->place.view == views->tree)
			views->tree->act(browser, action);
		break;
	case ACTION_START:
	case ACTION_FINISH:
		browser_say(browser, STYLE_PLAIN,
			    "[ and ] work on the time line, which is view %c.",
			    keys_view_key(browser_view_index(browser, views->time)));
		break;
	case ACTION_SLOWEST:
		slowest_show(browser);
		break;
	case ACTION_LIST_SLOWEST:
		slowest_list(browser);
		break;
	case ACTION_CHART:
		switch_view(browser,
			    browser_view(browser) == views->chart ? views->time : views->chart);
		break;
	case ACTION_FOLD_ROW:
	case ACTION_UNFOLD_ROW:
		browser_view(browser)->act(browser, ACTION_POINT);
		browser_view(browser)->act(browser,
					   action == ACTION_FOLD_ROW ? ACTION_CLOSE : ACTION_OPEN);
		break;
	case ACTION_MOUSE:
		switch_mouse(browser);
		break;
	case ACTION_PIN:
		pin(browser);
		break;
	case ACTION_ALL_THREADS:
	case ACTION_BY_THREAD:
	case ACTION_MY_CODE:
	case ACTION_RECURSION:
	case ACTION_IDLE:
		change_query(browser, action);
		break;
	case ACTION_BOTTOM_UP:
		switch_view(browser, browser_view(browser) == views->bottom_up ? views->tree :
										 views->bottom_up);
		break;
	case ACTION_MEASURE:
		measures_weigh_by_next(browser);
		break;
	case ACTION_LOCKS:
	case ACTION_ALLOCATIONS:
	case ACTION_CAPTURES:
	case ACTION_PROCESSES:
		measures_list(browser, action);
		break;
	case ACTION_TIME:
		browser->application ^= !browser_meter(browser);
		browser->meter = 0;
		browser_view(browser)->show(browser);
		break;
	case ACTION_INFO:
		function_show_details(browser);
		break;
	case ACTION_SOURCE:
		function_view_source(browser);
		break;
	case ACTION_EDIT:
		function_edit_source(browser);
		break;
	case ACTION_EXPORT:
		export_ask(browser);
		break;
	case ACTION_COMMAND:
		report_command_show(browser);
		break;
	case ACTION_REDRAW:
		clearok(curscr, true);
		break;
	case ACTION_HELP:
		dialog_read(browser, write_help);
		break;
	case ACTION_QUIT:
		browser->is_done = true;
		break;
	default:
		slicing_act(browser, action);
	}
}

/* A second click on what the first has selected is Enter, however late it comes. */
static enum action action_of(int key)
{
	static int selecting_click;
	enum action action = spots_action(key);
	bool is_second = key == selecting_click;

	selecting_click =
		!is_second && (action == ACTION_POINT || action == ACTION_POINT_AT) ? key : NO_KEY;
	return is_second ? ACTION_ENTER : action;
}

void dispatch_key(struct browser *browser, int key)
{
	enum action action;

	if (!key_was_typed(key))
		return;
	action = action_of(key);
	free(browser->message);
	browser->message = NULL;
	if ((action == ACTION_EXPORT || action == ACTION_COMMAND) &&
	    browser_view(browser)->needs_samples && !browser->trace->has_samples)
		browser_say(browser, STYLE_PLAIN, "This view has no numbers.");
	else if (!browser_view(browser)->act(browser, action))
		act(browser, action, key);
}
