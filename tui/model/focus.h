/*
 * The focus is the function that the user has selected, in terms that hold for every view and
 * every slice of one trace.
 */
#ifndef TUI_MODEL_FOCUS_H
#define TUI_MODEL_FOCUS_H

#include "report/table/columns.h"

struct focus {
	uint32_t function; /* NO_INDEX for none; of an inlined frame, the one that holds its code */
	uint32_t process;  /* a member of the process group in which it was selected */
	uint32_t piece;	   /* of the slice, under /bymark */
	uint64_t path;	   /* a hash of its path in the call tree, or 0 */
};

#define NO_FOCUS ((struct focus){ NO_INDEX })

/* The line must have a row. */
struct focus focus_of(const struct line *line, uint64_t path);

/* Higher the better a row's section agrees with where the focus was selected. */
static inline int focus_affinity(const struct focus *focus, const struct profile *profile,
				 const struct row *row)
{
	const struct section *section = row_section(profile, row);

	return 2 * (profile->owners.of_member[focus->process] == section->owner) +
	       (focus->piece == section->piece);
}

/* Its row of profile->functions, or NULL. */
const struct row *focus_row(const struct focus *focus, const struct profile *profile);

#endif
