/* The parts of a line about one row, which the summary's tables of code share. */
#ifndef REPORT_TEXT_SUMMARY_ROWS_H
#define REPORT_TEXT_SUMMARY_ROWS_H

#include "common/text.h"
#include "report/table/notes.h"
#include "report/text/summary_layout.h"

#include <string.h>

enum { SHARE_WIDTH = 7, BAR_WIDTH = 10 };

static inline void put_share(struct page *page, enum style style, uint64_t share)
{
	page_right(page, STYLE_PLAIN, SHARE_WIDTH, figure_share(share).text);
	page_skip(page, 1);
	page_bar(page, style, BAR_WIDTH, share);
}

static inline void put_calls_of(struct summary *summary, const struct row *row, uint64_t calls)
{
	char text[sizeof(struct figure) + 1] = "";

	if (!(row->unknown & UNKNOWN_CALLS))
		snprintf(text, sizeof(text), "%s%s", row->is_partial ? ">" : "",
			 figure_count(calls).text);
	page_right(summary->page, STYLE_PLAIN, CALLS_WIDTH, text);
}

static inline void put_row_headings(struct page *page, const char *count, const char *time)
{
	page_right(page, STYLE_FAINT, CALLS_WIDTH, count);
	page_right(page, STYLE_FAINT, TIME_WIDTH, time);
	page_right(page, STYLE_FAINT, SHARE_WIDTH, "share");
	page_end_line(page);
}

static inline size_t row_name_width(const struct page *page)
{
	return name_width(page, TIME_WIDTH + SHARE_WIDTH + 1 + BAR_WIDTH);
}

static inline char *note_of(const struct profile *profile, const struct row *row, size_t width)
{
	return row_note(row->function == NO_INDEX ? NULL :
						    &profile->trace->functions.items[row->function],
			row, width);
}

#endif
