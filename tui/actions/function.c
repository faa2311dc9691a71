/*
 * Shows the selected function's details or its source, or runs an editor on that. A path from the
 * trace reaches the shell only as an argument.
 */
#include "tui/actions/function.h"

#include "report/table/warnings.h"
#include "tui/browser/dialog.h"
#include "tui/screen/terminal.h"
#include "tui/widgets/row_facts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The function at the cursor, or else the focus, or else NULL. */
static const struct trace_function *function_at_hand(const struct browser *browser)
{
	const struct trace_function *function = browser_selected(browser).function;
	uint32_t focus = browser->place.focus.function;

	return function || focus == NO_INDEX ? function : &browser->trace->functions.items[focus];
}

static void write_figures(const struct browser *browser, struct page *page)
{
	struct line line = browser_selected(browser);

	if (!line.function || !line.row)
		return;
	if (line.function->is_inlined)
		page_paragraph(page, STYLE_PLAIN, "Inlined ", "into %s",
			       browser->trace->functions.items[focus_of(&line, 0).function].name);
	page_end_line(page);
	row_facts_write(page, &line, "");
	if (browser->trace->mode != RECORDED_TRACE)
		page_paragraph(page, STYLE_PLAIN, "Slowest ", "unknown, as are percentiles: %s",
			       describe_unknown(browser->trace, NULL, UNKNOWN_SINGLE_CALLS));
}

static void write_function(const struct browser *browser, struct page *page)
{
	const struct trace_function *function = function_at_hand(browser);

	page->text_width = page->width;
	page_end_line(page);
	page_paragraph(page, STYLE_STRONG, "", "%s",
		       function ? function->name : "No function is selected.");
	page_end_line(page);
	if (function && *function->file)
		page_paragraph(page, STYLE_PLAIN, "Source  ", "%s:%" PRIu64, function->file,
			       function->line);
	if (function && *function->module_path)
		page_paragraph(page, STYLE_PLAIN, "Module  ", "%s", function->module_path);
	if (function)
		write_figures(browser, page);
}

void function_show_details(struct browser *browser)
{
	dialog_read(browser, write_function);
}

/* The line of its holder's source that has the hottest of an inlined function's code, or 0. */
static uint64_t line_of_inlined(const struct profile *profile, uint32_t holder, const char *name)
{
	array_each(site, profile->addresses.all)
		if (site->function == holder && site->source &&
		    !strcmp(site->source->inlined, name))
			return site->source->own_line;
	return 0;
}

void function_view_source(struct browser *browser)
{
	struct line line = browser_selected(browser);
	struct place place;

	browser_select_if(browser, true);
	place = browser->place;
	if (place.focus.function == NO_INDEX && browser->trace->has_samples) {
		browser_say(browser, STYLE_PLAIN,
			    "First select a function, or press 0 for the hottest lines.");
		return;
	}
	place.view = browser->views->source;
	place.centre = place.focus;
	place.source_line = 0;
	if (line.row && line.function && line.function->is_inlined)
		place.source_line = line_of_inlined(line.profile, place.focus.function, line.name);
	browser_go(browser, place);
}

static const char *editor_named(void)
{
	const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");

	return visual && *visual ? visual : editor && *editor ? editor : "vi";
}

static void open_editor(struct browser *browser, const char *file, uint64_t number)
{
	char *command = must_format("exec %s \"$@\"", editor_named());
	char *line = must_format("+%" PRIu64, number ? number : 1);
	/* Otherwise a name that begins with + or - would be the editor's option. */
	char *path = must_format("%s%s", *file == '/' ? "" : "./", file);
	int status = terminal_lend(command, line, path);

	if (WIFEXITED(status) && WEXITSTATUS(status) >= 126)
		browser_say(browser, STYLE_WARNING, "Cannot run %s; set VISUAL or EDITOR.",
			    editor_named());
	else if (status)
		browser_say(browser, STYLE_WARNING, "%s failed.", editor_named());
	free(command);
	free(line);
	free(path);
}

void function_edit_line(struct browser *browser, const char *file, uint64_t line)
{
	struct stat info;

	if (!*file)
		browser_say(browser, STYLE_WARNING,
			    "The trace has no source line for this function; compile with -g.");
	else if (stat(file, &info))
		browser_say(browser, STYLE_WARNING, "Cannot open %s: %m", file);
	else if (!S_ISREG(info.st_mode))
		browser_say(browser, STYLE_WARNING, "%s is not a file.", file);
	else
		open_editor(browser, file, line);
}

void function_edit_source(struct browser *browser)
{
	const struct trace_function *function = function_at_hand(browser);
	uint32_t holder = browser_at_hand(browser).function;

	if (function && function->is_inlined && !*function->file && holder != NO_INDEX)
		function = &browser->trace->functions.items[holder];
	if (function)
		function_edit_line(browser, function->file, function->line);
	else
		browser_say(browser, STYLE_PLAIN, "First select a function.");
}
