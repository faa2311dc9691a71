/* Names from a file reach a shell only as quoted words, or as its arguments. */
#include "tui/actions/report_command.h"

#include "common/text.h"
#include "tui/browser/dialog.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MARGIN = 2 };

/* The start of a word, quoted, as far as it fits. *word moves past it. */
static char *quote_head(const char **word, size_t width)
{
	for (size_t columns = width;; columns -= (columns + 3) / 4) {
		char *head = must(strndup(*word, text_head_bytes(*word, columns)));
		char *quoted = word_quote(head, QUOTE_TO_PRINT);
		size_t bytes = strlen(head);

		free(head);
		if (text_width(quoted) <= width || columns <= 2) {
			*word += bytes;
			return quoted;
		}
		free(quoted);
	}
}

/* Lines end in a backslash, even within a word, so that the command can be copied as it stands. */
static void put_command(struct page *page, const struct words *words)
{
	size_t width = page->width - strlen(" \\") - MARGIN, used = 0;

	array_each(word, words->all) {
		for (const char *rest = *word; *rest;) {
			bool is_start = rest == *word;
			char *quoted = quote_head(&rest, width);

			if (used && (!is_start || used + 1 + text_width(quoted) > width)) {
				page_left(page, STYLE_FAINT, 0, is_start ? " \\" : "\\");
				page_end_line(page);
				used = 0;
			}
			page_skip(page, used ? 1 : is_start ? MARGIN : 0);
			page_left(page, STYLE_STRONG, 0, quoted);
			used += text_width(quoted) + !!used;
			free(quoted);
		}
	}
	page_end_line(page);
}

static void put_query(const struct browser *browser, struct page *page,
		      const struct trace_source *source, struct query query)
{
	struct words words = { 0 };

	query.cut.by_mark |= query.phases == UINT32_MAX;
	words_add_query(&words, source, &query);
	browser_view(browser)->add_options(browser, &words);
	page_end_line(page);
	put_command(page, &words);
	words_release(&words);
}

static void write_commands(const struct browser *browser, struct page *page)
{
	const struct profile *before = browser->profile->changes.before;
	const struct trace_source *source = &browser->request->source;

	page_end_line(page);
	page_paragraph(page, STYLE_PLAIN, "", "This command gives the same numbers:");
	put_query(browser, page, source, browser->profile->query);
	if (before) {
		page_end_line(page);
		page_paragraph(page, STYLE_PLAIN, "",
			       "This one gives those that they are compared with:");
		put_query(browser, page,
			  before->trace == browser->trace ? source : &browser->baseline_source,
			  before->query);
	}
}

void command_show_report(struct browser *browser)
{
	dialog_read(browser, write_commands);
}

/* NULL if there is none. */
static const struct trace_function *function_at_hand(const struct browser *browser)
{
	const struct trace_function *function = browser_selected(browser).function;
	uint32_t subject = browser->place.subject.function;

	return function || subject == NO_INDEX ? function :
						 &browser->trace->functions.items[subject];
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

void command_show_function(struct browser *browser)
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

void command_edit(struct browser *browser)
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
