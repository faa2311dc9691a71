/* The actions that mean the same in every view. */
#include "tui/actions/dispatch.h"

#include "tui/actions/report_command.h"
#include "tui/actions/slicing.h"
#include "tui/browser/dialog.h"

#include <stdlib.h>
#include <string.h>

static void switch_view(struct browser *browser, int view)
{
	struct place place;

	/* Until the cursor has been moved, what it rests on is what the next view should show. */
	if (browser->place.subject.function == NO_INDEX && browser_selected(browser).function)
		browser_select(browser, browser_selected(browser), 0);
	place = browser->place;
	if (view == (int)place.view)
		return;
	place.view = (view + VIEWS) % VIEWS;
	place.centre = place.subject;
	browser_show(browser, place);
}

static bool search_for(struct browser *browser, const char *text)
{
	browser->search = text;
	return !*text || browser_view(browser)->find(browser, 0);
}

static void search(struct browser *browser)
{
	struct place from = browser->place;
	const char *earlier = browser->search, *text;

	browser->search = "";
	text = dialog_ask(browser, "Search: ", "", search_for);
	if (!text) {
		browser->search = earlier;
		browser_show(browser, from);
	} else if (!search_for(browser, text)) {
		browser_say(browser, STYLE_PLAIN, "Nothing here matches %s", text);
	}
}

static void search_again(struct browser *browser, int direction)
{
	if (!*browser->search)
		search(browser);
	else if (!browser_view(browser)->find(browser, direction))
		browser_say(browser, STYLE_PLAIN, "Nothing here matches %s", browser->search);
}

static bool filter_by(struct browser *browser, const char *text)
{
	*place_filter(&browser->place) = text;
	browser_view(browser)->show(browser);
	return true;
}

static void ask_filter(struct browser *browser)
{
	struct place from = browser->place;

	if (!browser_view(browser)->has_filter)
		browser_say(browser, STYLE_PLAIN, "This view has no filter; / searches it.");
	else if (!dialog_ask(browser, "Filter: ", browser_filter(browser), filter_by))
		browser_show(browser, from);
	else if (strcmp(browser_filter(browser), *place_filter(&from)) != 0)
		array_push(browser->history, from);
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
	if (action == ACTION_ALL_THREADS)
		place.query.processes = place.query.threads = (struct filter){ 0 };
	if (!queries_agree(&place.query, &browser->place.query) && browser_go(browser, place) &&
	    action == ACTION_BY_THREAD)
		browser_say(browser, STYLE_PLAIN, "Thread groups are %s a level of the call tree.",
			    place.query.by_thread ? "now" : "no longer");
}

static void write_help(const struct browser *browser, struct page *page)
{
	(void)browser;
	keys_write_help(page);
}

static void act(struct browser *browser, enum action action, int key)
{
	switch (action) {
	case ACTION_VIEW:
		switch_view(browser, key - '1');
		break;
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		switch_view(browser,
			    (int)browser->place.view + (action == ACTION_NEXT_VIEW ? 1 : -1));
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
		search(browser);
		break;
	case ACTION_NEXT:
	case ACTION_PREVIOUS:
		search_again(browser, action == ACTION_NEXT ? 1 : -1);
		break;
	case ACTION_FILTER:
		ask_filter(browser);
		break;
	case ACTION_HOT_PATH:
		switch_view(browser, VIEW_TREE);
		if (browser->place.view == VIEW_TREE)
			tree_view.act(browser, action);
		break;
	case ACTION_START:
	case ACTION_FINISH:
		browser_say(browser, STYLE_PLAIN,
			    "[ and ] work on the time line, which is view 8.");
		break;
	case ACTION_PIN:
		pin(browser);
		break;
	case ACTION_ALL_THREADS:
	case ACTION_BY_THREAD:
	case ACTION_MY_CODE:
		change_query(browser, action);
		break;
	case ACTION_TIME:
		browser->application = !browser->application;
		browser_view(browser)->show(browser);
		break;
	case ACTION_INFO:
		command_show_function(browser);
		break;
	case ACTION_EDIT:
		command_edit(browser);
		break;
	case ACTION_EXPORT:
		command_export(browser);
		break;
	case ACTION_COMMAND:
		command_show_report(browser);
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
		slices_act(browser, action);
	}
}

void actions_take_key(struct browser *browser, int key)
{
	enum action action = keys_action(key);

	if (key == NO_KEY || key == -KEY_RESIZE)
		return;
	free(browser->message);
	browser->message = NULL;
	if (!browser_view(browser)->act(browser, action))
		act(browser, action, key);
}
