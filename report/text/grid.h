/* Rows as aligned text: figures on the left, and a name that takes the rest of the line. */
#ifndef REPORT_TEXT_GRID_H
#define REPORT_TEXT_GRID_H

#include "report/table/columns.h"
#include "report/text/page.h"

/* A column of figures. Its heading is also its name for /sort. */
struct measure {
	struct column column;
	int importance; /* where width is short, the lowest are left out */
};

enum {
	MEASURE_CALLS,
	MEASURE_TOTAL,
	MEASURE_SHARE,
	MEASURE_OWN,
	MEASURE_CPU,
	MEASURE_WAITING,
	MEASURE_AVERAGE,
	MEASURE_MEDIAN,
	MEASURE_P90,
	MEASURE_P99,
	MEASURE_MOST,
	MEASURE_NAME,
	MEASURES
};

extern const struct measure measures[MEASURES];

/* By its heading or its XML attribute, in any letter case. NULL if there is none. */
const struct measure *measure_named(const char *name);

static inline bool measure_needs_single_calls(const struct measure *measure)
{
	return measure->column.quantity == QUANTITY_PERCENTILE ||
	       measure->column.quantity == QUANTITY_MOST;
}

/* One figure, on the right of a field. Returns whether it was flagged as uncertain. */
bool grid_figure(struct page *page, const struct line *line, const struct column *column,
		 size_t width);

struct grid {
	struct page *page;
	const struct profile *profile;
	unsigned shown; /* a bit for each measure */
	size_t calls_width, name_width;
	bool with_owners; /* each name is followed by its process group, as far as there is room */
	bool flagged;	  /* some time was shown as uncertain */
};

/* wanted has a bit for each measure. kept is shown whatever the width, and may be NULL. */
void grid_init(struct grid *grid, struct page *page, const struct profile *profile, unsigned wanted,
	       const struct measure *kept, bool with_owners);
void grid_headings(const struct grid *grid, const char *name);
void grid_line(struct grid *grid, const struct line *line, size_t indent, enum style style);
/* Explain the flag, if it was used. */
void grid_end(const struct grid *grid);

/* Largest first; names in their order. */
void lines_sort(struct line *lines, size_t count, const struct measure *measure);

#endif
