/* The stages that turn sums into a profile's rows. Each returns false for lack of memory. */
#ifndef REPORT_PROFILE_ROWS_H
#define REPORT_PROFILE_ROWS_H

#include "report/aggregate/rollup.h"
#include "report/profile/path_walk.h"

/*
 * tree_rows.c. The sections and the tree. Sets the section of each of the rollup's parts, or
 * NO_INDEX.
 */
bool rows_build_tree(struct profile *profile, const struct rollup *rollup,
		     uint32_t *section_of_part);
/* Give a node's tally to that node's row, unless its figure is one that the row has already. */
bool row_take_tally(struct profile *profile, uint32_t row, struct tally tally);
/* A node's row, with its inclusive times still equal to its exclusive ones. */
struct row row_of(const struct profile *profile, const struct rollup *rollup, uint32_t index);
void row_add_inclusive(struct row *into, const struct row *row);
void row_add_exclusive(struct row *into, const struct row *row);
/* Set the inclusive figures to the exclusive ones. */
void row_make_inclusive_own(struct row *row);
/* Add a row of the tree to a sum. It is outermost if no other row of the sum lies above it. */
void row_add(struct row *sum, const struct row *row, bool outermost);

/* pruned_rows.c. The same as rows_build_tree, less the rows that query.tree_threshold spares. */
bool rows_build_pruned_tree(struct profile *profile, struct path_walk *walk,
			    uint32_t *section_of_part);

/* flat_rows.c. After the tree: the functions, and if they are wanted the modules and edges. */
bool rows_build_flat(struct profile *profile, struct path_walk *walk);

/* links.c. From those: the lines of the caller/callee table. */
bool rows_build_links(struct profile *profile);

/* group_rows.c. The rollup has the groups' totals; one that it lacks takes those of its members. */
bool rows_build_groups(const struct profile *profile, struct group_table *table,
		       const struct sums *sums, const struct rollup *rollup);

/* sites.c. From the tallies: the addresses and the lines. */
bool rows_build_sites(struct profile *profile);

/* readings.c. From the tallies of measures: the meters of the tree, the functions and the modules.
 */
bool rows_build_readings(struct profile *profile);
/*
 * A row's meters, which begin as zeroes. Valid until another row gets its first. NULL for lack of
 * memory.
 */
uint64_t *row_make_reading(struct profile *profile, struct row *row);

/* recursion.c. After all else has been made from the tree: replace it with the folded one. */
bool rows_fold_recursion(struct profile *profile);

/* unknown.c. Before the rows are made: set profile->unknown. */
void rows_find_unknown(struct profile *profile, const struct sums *sums);
/* After they are: add the error of sampling to their uncertainty. */
void rows_add_sampling_error(struct profile *profile);

#endif
