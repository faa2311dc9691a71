/*
 * The focus is the function that the user has selected, in terms that hold for every view and
 * every slice of one trace.
 */
#ifndef TUI_MODEL_FOCUS_H
#define TUI_MODEL_FOCUS_H

#include "report/table/columns.h"

struct focus {
	uint32_t function; /* NO_INDEX for none */
	uint32_t process;  /* a member of the process group in which it was selected */
	uint32_t piece;	   /* of the slice, under /bymark */
	uint64_t path;	   /* a hash of its path in the call tree, or 0 */
};

#define NO_FOCUS ((struct focus){ NO_INDEX })

/* The line must have a row. */
static inline struct focus focus_of(const struct line *line, uint64_t path)
{
	const struct profile *profile = line->profile;

	return (struct focus){ line->function ? (uint32_t)(line->function -
							   profile->trace->functions.items) :
						NO_INDEX,
			       row_owner(profile, line->row)->first, line->piece, path };
}

/* Higher the better a row's section agrees with where the focus was selected. */
static inline int focus_affinity(const struct focus *focus, const struct profile *profile,
				 const struct row *row)
{
	const struct section *section = row_section(profile, row);

	return 2 * (profile->owners.of_member[focus->process] == section->owner) +
	       (focus->piece == section->piece);
}

#endif
