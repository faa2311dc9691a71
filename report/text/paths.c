/* Fits a call path on a line. Its end says the most, so its outer frames go first. */
#include "common/query/function_name.h"
#include "common/text.h"
#include "report/text/print.h"

#include <stdlib.h>

#define SEPARATOR " > "

static char *bare_name(const struct profile *profile, const struct row *row)
{
	char *bare = function_name_bare(row_name(profile, row));
	char *clean = must(text_clean(bare, TEXT_TERMINAL));

	free(bare);
	return clean;
}

static char *path_fitted(const struct page *page, const struct profile *profile,
			 const struct row *row, size_t width)
{
	const struct row *rows = profile->tree.all.items;
	const char *cut = page->unicode ? "…" : "..";
	char *whole = row_path(profile, row, SEPARATOR),
	     *text = must(text_clean(whole, TEXT_TERMINAL));

	free(whole);
	if (text_width(text) <= width || row->function == NO_INDEX)
		return text;
	free(text);
	text = bare_name(profile, row);
	for (bool fits = true; fits && row->level > 1;) {
		char *name, *longer;

		row = &rows[profile->parents[row - rows]];
		name = bare_name(profile, row);
		fits = text_width(name) + text_width(SEPARATOR) + text_width(text) +
			       (row->level > 1 ? text_width(cut) + text_width(SEPARATOR) : 0) <=
		       width;
		longer = must_format("%s" SEPARATOR "%s", fits ? name : cut, text);
		free(name);
		free(text);
		text = longer;
	}
	return text;
}

void print_path(struct page *page, const struct profile *profile, const struct row *row,
		size_t width)
{
	char *text = path_fitted(page, profile, row, width);

	page->subject = row->function == NO_INDEX ? NULL : row;
	page_left(page, STYLE_PLAIN, width, text);
	free(text);
}
