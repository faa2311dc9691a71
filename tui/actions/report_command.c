/* Lays out a vsperfreport command so that it can be copied to a shell, with every word quoted. */
#include "tui/actions/report_command.h"

#include "common/text.h"
#include "report/table/tables.h"
#include "tui/browser/dialog.h"
#include "tui/screen/terminal.h"

#include <stdlib.h>
#include <string.h>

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
	if (before && before->query.folds_inlined &&
	    browser_view(browser)->table == TABLE_CALL_TREE &&
	    (browser->trace->has_samples || before->trace->has_samples)) {
		page_end_line(page);
		page_paragraph(page, STYLE_PLAIN, "",
			       "They also list inlined frames, whose time is shown here as that of "
			       "the functions that hold their code.");
	}
}

/* The command is there to be selected, so the mouse is the terminal's meanwhile. */
void report_command_show(struct browser *browser)
{
	bool had_mouse = terminal_take_mouse(false);

	dialog_read(browser, write_commands);
	terminal_take_mouse(had_mouse);
}
