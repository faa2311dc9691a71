/*
 * Shows the selected function's details, and runs an editor on its source. A path from the trace
 * reaches the shell only as an argument.
 */
#include "tui/actions/function.h"

#include "tui/browser/dialog.h"
#include "tui/screen/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The function at the cursor, or else the focus, or else NULL. */
static const struct trace_function *function_at_hand(const struct browser *browser)
{
	const struct trace_function *function = browser_selected(browser).function;
	uint32_t focus = browser->place.focus.function;

	return function || focus == NO_INDEX ? function : &browser->trace->functions.items[focus];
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
	if (function)
		page_paragraph(page, STYLE_PLAIN, "Module  ", "%s", function->module_path);
}

void function_show_details(struct browser *browser)
{
	dialog_read(browser, write_function);
}

static const char *editor_named(void)
{
	const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");

	return visual && *visual ? visual : editor && *editor ? editor : "vi";
}

static void open_editor(struct browser *browser, const struct trace_function *function)
{
	char *command = must_format("exec %s \"$@\"", editor_named());
	char *line = must_format("+%" PRIu64, function->line ? function->line : 1);
	/* Otherwise a name that begins with + or - would be the editor's option. */
	char *path = must_format("%s%s", *function->file == '/' ? "" : "./", function->file);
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

void function_edit_source(struct browser *browser)
{
	const struct trace_function *function = function_at_hand(browser);
	struct stat info;

	if (!function)
		browser_say(browser, STYLE_PLAIN, "First select a function.");
	else if (!*function->file)
		browser_say(browser, STYLE_WARNING,
			    "The trace has no source line for this function; compile with -g.");
	else if (stat(function->file, &info))
		browser_say(browser, STYLE_WARNING, "Cannot open %s: %m", function->file);
	else if (!S_ISREG(info.st_mode))
		browser_say(browser, STYLE_WARNING, "%s is not a file.", function->file);
	else
		open_editor(browser, function);
}
