/* vsperftui: opens the files that its command line names, and browses them until q. */
#include "tui/actions/dispatch.h"
#include "tui/browser/display.h"
#include "tui/screen/input.h"
#include "tui/screen/terminal.h"
#include "tui/views/views.h"
#include "tui/widgets/progress_bar.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_BASELINE = OPTION_AFTER_REQUEST };

static const struct option_spec options[] = {
	{ "baseline", OPTION_BASELINE, ":file",
	  "show the change from this .vsp or .vsps; can be repeated, for several files of one "
	  "run" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperftui file... [options]",
	.description =
		"Browses traces in the terminal; several make one profile. The options choose\n"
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

/* False if the user cancelled. */
static bool open_files(struct browser *browser)
{
	struct request baseline;

	tui.request.source.progress = progress_in_footer("Opening");
	browser->trace = request_open(&tui.request);
	if (!browser->trace || !tui.baselines.count)
		return browser->trace;
	baseline = (struct request){ tui.request.source };
	baseline.source.paths = (struct filter){ tui.baselines.items, tui.baselines.count };
	browser->baseline_source = baseline.source;
	browser->baseline = request_open(&baseline);
	return browser->baseline;
}

static void browse(struct browser *browser)
{
	struct place first = browser->place;

	if (browser->baseline)
		first.view = &compare_view;
	else
		first.query = request_opening_query(&tui.request, browser->trace);
	if (!browser_show(browser, first)) {
		if (browser->message_style == STYLE_WARNING)
			die("%s", browser->message);
		return;
	}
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
	if (open_files(browser))
		browse(browser);
	terminal_close();

	is_damaged = browser->is_damaged;
	browser_release(browser);
	request_release(&tui.request);
	arguments_release(&tui.arguments);
	free(tui.baselines.items);
	return is_damaged ? EXIT_INCOMPLETE : EXIT_DONE;
}
