/*
 * The figures of a row as aligned text, for the reports and the browser: which columns fit a width,
 * and how a figure is marked as uncertain, partial or changed.
 */
#ifndef REPORT_TEXT_FIGURES_H
#define REPORT_TEXT_FIGURES_H

#include "report/table/statistics.h"
#include "report/text/page.h"

enum { MOST_FIGURES = 16 };

struct figure_column {
	struct column column;
	size_t width;	   /* 0 if it is left out */
	size_t bar_width;  /* of a bar after a share, or 0 */
	int importance;	   /* as in struct statistic */
	size_t name_width; /* it is left out rather than leave a name less room than this */
};

/* The columns on the left of a table. A name takes the rest of each line. */
struct figures {
	struct figure_column columns[MOST_FIGURES];
	size_t count;
};

/* Leave out the least important columns until the rest fit. Returns the room left for a name. */
size_t figures_fit(struct figures *figures, size_t width);

/* A line's figures, and the gap before its name. */
void figures_put(const struct figures *figures, struct page *page, const struct line *line);
void figures_put_gap(struct page *page);

/* The width of the largest count of calls in a profile or in the one that it is compared with. */
size_t figures_calls_width(const struct profile *profile);

/* One figure, on the right of so many columns. */
void figure_put(struct page *page, const struct line *line, const struct column *column,
		size_t width);

/* The same for a time, which gets a ~ if it is below its uncertainty. */
void figure_put_time(struct page *page, size_t width, uint64_t ns, uint64_t uncertainty_ns);

/* The footnote that explains ~, if the page has had one since the last footnote. */
void figures_explain_uncertain(struct page *page, const struct trace *trace);

#endif
