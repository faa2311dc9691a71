/*
 * A profile's tree, functions, modules or edges, read by index in the same way whether or not the
 * profile is compared with another.
 */
#ifndef TUI_MODEL_ROWSET_H
#define TUI_MODEL_ROWSET_H

#include "report/table/columns.h"

struct rowset {
	const struct profile *profile;
	const struct rows *rows;
	const struct pairs *pairs; /* NULL unless the profile is compared */
	bool shows_caller;	   /* the line of an edge is named for the caller */
	bool is_bottom_up;	   /* it is a tree of callers */
};

static inline struct rowset rowset_of(const struct profile *profile, const struct rows *rows)
{
	const struct changes *changes = &profile->changes;

	return (struct rowset){ profile, rows,
				!changes->before	    ? NULL :
				rows == &profile->tree	    ? &changes->tree :
				rows == &profile->functions ? &changes->functions :
							      &changes->modules };
}

static inline uint32_t rowset_count(const struct rowset *rowset)
{
	return (uint32_t)(rowset->pairs ? rowset->pairs->all.count : rowset->rows->all.count);
}

static inline struct pair rowset_pair(const struct rowset *rowset, uint32_t index)
{
	if (rowset->pairs)
		return rowset->pairs->all.items[index];
	return (struct pair){ &rowset->rows->all.items[index], NULL,
			      rowset->rows->all.items[index].descendants };
}

static inline struct line rowset_line(const struct rowset *rowset, uint32_t index)
{
	struct pair pair = rowset_pair(rowset, index);
	struct line line = line_of_pair(rowset->profile, rowset->rows, &pair);

	if (rowset->shows_caller) {
		line.function = &rowset->profile->trace->functions
					 .items[rowset->rows->all.items[index].other];
		line.name = line.function->name;
	}
	return line;
}

/* weight is an enum time_kind, or TIME_KINDS plus a meter, whose inclusive value is meant. 0 for a
 * row that has vanished. */
static inline uint64_t rowset_weight(const struct rowset *rowset, uint32_t index, unsigned weight)
{
	const struct row *row = rowset_pair(rowset, index).now;

	if (weight >= TIME_KINDS)
		return row_reading(rowset->profile, row, weight - TIME_KINDS, INCLUSIVE);
	return row ? row->time_ns[weight] : 0;
}

/* The row, of line->profile, that says who and what the line is about. */
static inline const struct row *line_own_row(const struct line *line)
{
	return line->row ? line->row : line->before;
}

#endif
