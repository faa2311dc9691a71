/* Asks for a pattern. The view follows each key as it is typed, and Esc puts the view back. */
#include "tui/actions/search.h"

#include "tui/browser/dialog.h"

#include <string.h>

static bool search_for(struct browser *browser, const char *text)
{
	browser->search = text;
	return !*text || browser_view(browser)->find(browser, 0);
}

void search_ask(struct browser *browser)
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

void search_again(struct browser *browser, int direction)
{
	if (!*browser->search)
		search_ask(browser);
	else if (!browser_view(browser)->find(browser, direction))
		browser_say(browser, STYLE_PLAIN, "Nothing here matches %s", browser->search);
}

static bool filter_by(struct browser *browser, const char *text)
{
	*browser_filter_in(browser, &browser->place) = text;
	browser_view(browser)->show(browser);
	return true;
}

void search_ask_filter(struct browser *browser)
{
	struct place from = browser->place;

	if (browser_view(browser)->filter == VIEW_FILTER_NONE)
		browser_say(browser, STYLE_PLAIN, "This view has no filter; / searches it.");
	else if (!dialog_ask(browser, "Filter: ", browser_filter(browser), filter_by))
		browser_show(browser, from);
	else if (strcmp(browser_filter(browser), *browser_filter_in(browser, &from)) != 0)
		array_push(browser->history, from);
}
