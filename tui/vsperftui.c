/* vsperftui: opens the files that its command line names, and browses them until q. */
#include "tui/actions/dispatch.h"
#include "tui/actions/opening.h"
#include "tui/browser/display.h"
#include "tui/screen/input.h"
#include "tui/screen/terminal.h"
#include "tui/views/views.h"
#include "tui/widgets/long_work.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_BASELINE = OPTION_AFTER_REQUEST, OPTION_CHART, OPTION_SLOWEST, OPTION_NOMOUSE };

static const struct option_spec options[] = {
	OPTION_HEADING("What opens first"),
	{ "chart", OPTION_CHART, "", "open on the flame chart of the slice" },
	{ "slowest", OPTION_SLOWEST, ":FuncSpec",
	  "open on the slowest call of these functions, in the flame chart" },
	{ "baseline", OPTION_BASELINE, ":file",
	  "show the change from this .vsp or .vsps; can be repeated, for several files of one "
	  "run" },
	OTHER_OPTIONS,
	{ "nomouse", OPTION_NOMOUSE, "", "leave the mouse to the terminal, for selecting text" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperftui file... [options]",
	.description =
		"Browses recordings in the terminal; several make one profile. The options choose\n"
		"what is shown first, as they do for vsperfreport. Inside, ? lists the keys.",
	.tables = { options, cut_options, request_options },
};

/* Static, so that all stays reachable and a fatal error leaks nothing. */
static struct {
	struct arguments arguments;
	struct request request;
	ARRAY(const char *) baselines;
	struct browser browser;
} tui;

static bool reads_standard_input(void)
{
	bool found = false;

	array_each(path, tui.arguments.words)
		found |= !strcmp(*path, "-");
	array_each(path, tui.baselines)
		found |= !strcmp(*path, "-");
	return found;
}

static void browse(struct browser *browser, const struct arguments *arguments)
{
	const struct view *first = options_find(arguments, OPTION_CHART) ? &chart_view :
				   browser->baseline			 ? &compare_view :
									   browser->place.view;

	if (!opening_show(browser, first, options_find(arguments, OPTION_SLOWEST)))
		return;
	while (!browser->is_done) {
		display_draw(browser);
		dispatch_key(browser, input_key());
	}
}

int main(int argc, char **argv)
{
	struct browser *browser = &tui.browser;
	bool is_damaged;

	program_init("vsperftui", EXIT_COULD_NOT);
	options_parse(&tui.arguments, &command, argc, argv);
	if (!tui.arguments.words.count)
		die("no file given; usage: %s", command.usage);
	array_each(option, tui.arguments.options)
		if (option->spec->id == OPTION_BASELINE)
			array_push(tui.baselines, option->value);
	request_init(&tui.request, &tui.arguments);
	if (reads_standard_input())
		tui.request.source.input_fd = terminal_take_input();
	terminal_check();
	browser_init(browser, &all_views, &tui.request);
	terminal_open();
	terminal_take_mouse(!options_find(&tui.arguments, OPTION_NOMOUSE));
	if (opening_open_files(browser,
			       (struct filter){ tui.baselines.items, tui.baselines.count }))
		browse(browser, &tui.arguments);
	terminal_close();

	is_damaged = browser->is_damaged;
	/* Work that was cancelled may still read all of this, and is not worth waiting for. */
	if (long_work_lingers())
		_exit(is_damaged ? EXIT_INCOMPLETE : EXIT_DONE);
	browser_release(browser);
	request_release(&tui.request);
	arguments_release(&tui.arguments);
	free(tui.baselines.items);
	return is_damaged ? EXIT_INCOMPLETE : EXIT_DONE;
}
