/*
 * The text reports' table of rows: figures on the left, and a name that takes the rest of the line.
 */
#ifndef REPORT_TEXT_GRID_H
#define REPORT_TEXT_GRID_H

#include "report/text/figures.h"

#define GRID_BIT(statistic) (1U << STATISTIC_##statistic)
#define GRID_SUMS \
	(GRID_BIT(CALLS) | GRID_BIT(TOTAL) | GRID_BIT(SHARE) | GRID_BIT(OWN) | GRID_BIT(CPU))

struct grid {
	struct page *page;
	const struct profile *profile;
	struct figures figures;
	size_t name_width;
	bool with_owners; /* each name is followed by its process group, as far as there is room */
};

/* wanted has a bit for each statistic. kept is shown whatever the width, and may be NULL. */
void grid_init(struct grid *grid, struct page *page, const struct profile *profile, unsigned wanted,
	       const struct statistic *kept, bool with_owners);
/* Make the share one of a weight. A meter also takes the place of the total and the own time. */
void grid_weigh(struct grid *grid, unsigned weight);
void grid_headings(const struct grid *grid, const char *name);
void grid_line(struct grid *grid, const struct line *line, size_t indent, enum style style);

#endif
