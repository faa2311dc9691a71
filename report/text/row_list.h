/* The lines that a text report has chosen to print, and a count of the rows that it has not. */
#ifndef REPORT_TEXT_ROW_LIST_H
#define REPORT_TEXT_ROW_LIST_H

#include "report/table/statistics.h"
#include "report/text/page.h"

/* Start from zeroes. */
struct row_list {
	ARRAY(struct line) all;
	uint64_t left_out;
};

/* A row that is not wanted is left out with all below it. */
void row_list_offer(struct row_list *list, struct line line, bool is_wanted);

/* Sort the lines from first on, and keep the top ones, or all for 0. */
void row_list_choose(struct row_list *list, size_t first, const struct statistic *sort,
		     uint64_t top);

/* "3 more rows are left out; see ...", if any are. */
void row_list_put_left_out(const struct row_list *list, struct page *page, const char *remedy);

/* The row after the last that is in the same piece as first. */
const struct row *rows_end_of_piece(const struct profile *profile, const struct rows *rows,
				    const struct row *first);

#endif
