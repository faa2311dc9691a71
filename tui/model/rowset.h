/* One of a profile's tables by index: its rows, or in a comparison, its pairs. */
#ifndef TUI_MODEL_ROWSET_H
#define TUI_MODEL_ROWSET_H

#include "report/table/columns.h"

struct listing {
	const struct profile *profile;
	const struct rows *rows;
	const struct pairs *pairs; /* NULL unless it is compared */
	bool shows_other;	   /* a line is named for its row's caller */
};

static inline struct listing listing_of(const struct profile *profile, const struct rows *rows)
{
	const struct changes *changes = &profile->changes;

	return (struct listing){ profile, rows,
				 !changes->before	     ? NULL :
				 rows == &profile->tree	     ? &changes->tree :
				 rows == &profile->functions ? &changes->functions :
							       &changes->modules };
}

static inline uint32_t listing_count(const struct listing *listing)
{
	return (uint32_t)(listing->pairs ? listing->pairs->all.count : listing->rows->all.count);
}

static inline struct pair listing_pair(const struct listing *listing, uint32_t index)
{
	if (listing->pairs)
		return listing->pairs->all.items[index];
	return (struct pair){ &listing->rows->all.items[index], NULL,
			      listing->rows->all.items[index].descendants };
}

static inline struct line listing_line(const struct listing *listing, uint32_t index)
{
	struct pair pair = listing_pair(listing, index);
	struct line line = line_of_pair(listing->profile, listing->rows, &pair);

	if (listing->shows_other) {
		line.function = &listing->profile->trace->functions
					 .items[listing->rows->all.items[index].other];
		line.name = line.function->name;
	}
	return line;
}

/* 0 for a row that has vanished. */
static inline uint64_t listing_time_ns(const struct listing *listing, uint32_t index,
				       enum time_kind kind)
{
	const struct row *row = listing_pair(listing, index).now;

	return row ? row->time_ns[kind] : 0;
}

/* The row, of line->profile, that says who and what the line is about. */
static inline const struct row *line_own_row(const struct line *line)
{
	return line->row ? line->row : line->before;
}

#endif
