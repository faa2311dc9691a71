/*
 * Folds the recursion out of the call tree. A call of a function that is already on the path goes
 * back to that function's row, and what it calls goes on from there: a > b > a > c counts as a > c.
 * So no path has a function twice, each parent did call its child, and every call and all own time
 * stay with their function. A row's total is again the sum of the own times at and below it.
 */
#include "report/profile/rows.h"

#include <stdlib.h>

/* A row of the folded tree. Parents come before their children. */
struct fold {
	struct row row;
	uint32_t parent, position;
	uint64_t entered_ns; /* the total time of the calls that its parent made, as they ran */
};

/* What a row of the unfolded tree changed in the folded path, to be undone when it is left. */
struct change {
	uint32_t fold;
	uint32_t displaced_fold, displaced_level;
};

struct folder {
	struct profile *profile;
	ARRAY(struct fold) folds;
	ARRAY(struct extremes) extremes; /* by fold, if the tree has them */
	struct map children;
	uint32_t *fold_of_row;
	ARRAY(struct change) changes; /* by level of the unfolded tree */
	uint32_t *path;		      /* folds, by level */
	uint32_t *levels;	      /* by function: its level on the path, if it is there */
};

/* An inlined frame is a part of the function above it, so it never leads back to another. */
static bool can_recurse(const struct folder *folder, const struct row *row)
{
	return row->function != NO_INDEX &&
	       !folder->profile->trace->functions.items[row->function].is_inlined;
}

static void leave_to(struct folder *folder, uint32_t level)
{
	while (folder->changes.count > level) {
		const struct change *change = &folder->changes.items[--folder->changes.count];
		const struct row *row = &folder->folds.items[change->fold].row;

		folder->path[row->level] = change->displaced_fold;
		if (row->function != NO_INDEX)
			folder->levels[row->function] = change->displaced_level;
	}
}

/* The fold at or above caller that has the row's function, or NO_INDEX. */
static uint32_t find_above(const struct folder *folder, uint32_t caller, const struct row *row)
{
	const struct fold *folds = folder->folds.items;
	uint32_t level;

	if (!can_recurse(folder, row))
		return NO_INDEX;
	level = folder->levels[row->function];
	return level <= folds[caller].row.level &&
			       folds[folder->path[level]].row.function == row->function ?
		       folder->path[level] :
		       NO_INDEX;
}

/* NO_INDEX for lack of memory. */
static uint32_t fold_below(struct folder *folder, uint32_t parent, const struct row *row)
{
	uint64_t key = row->function == NO_INDEX ?
			       map_pair(NO_INDEX, (uint32_t)folder->folds.count) :
			       map_pair(parent, row->function);
	uint32_t number = map_number(&folder->children, key);
	struct fold fold = { { .function = row->function,
			       .other = row->other,
			       .section = row->section,
			       .level = row->level ? folder->folds.items[parent].row.level + 1 : 0,
			       .unknown = row->unknown,
			       .is_partial = row->is_partial },
			     parent };
	struct extremes none;

	if (number <= folder->folds.count)
		return number - 1;
	extremes_init(&none);
	return array_append(folder->folds, fold) && (!folder->profile->tree.extremes ||
						     array_append(folder->extremes, none)) ?
		       number - 1 :
		       NO_INDEX;
}

/* Adds one side of a row's meters to both sides, or to the inclusive side alone. */
static void add_meters(struct profile *profile, const struct row *into, const struct row *row,
		       int side)
{
	size_t meters = meter_count(profile->trace);
	uint64_t *sum = profile->readings.items + 2 * (size_t)(into->reading - 1) * meters;

	for (uint32_t meter = 0; meter < meters; meter++) {
		uint64_t value = row_reading(profile, row, meter, side);

		if (side == EXCLUSIVE && into->reading == row->reading) {
			sum[2 * meter + INCLUSIVE] = value;
			continue;
		}
		sum[2 * meter + INCLUSIVE] += value;
		sum[2 * meter + EXCLUSIVE] += side == EXCLUSIVE ? value : 0;
	}
}

/* A fold takes over the reading of the first of its rows that has one. */
static void add_row(struct folder *folder, uint32_t index, const struct row *row, bool is_repeat)
{
	const struct rows *tree = &folder->profile->tree;
	struct fold *fold = &folder->folds.items[index];

	row_add(&fold->row, row, false);
	fold->row.is_recursive |= is_repeat;
	if (!is_repeat) {
		fold->row.outermost_calls += row->calls;
		fold->entered_ns += row->time_ns[ELAPSED_INCLUSIVE];
	}
	for (int kind = 0; tree->extremes && kind < TIME_KINDS; kind++)
		if (!is_repeat || kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE)
			extremes_add(&folder->extremes.items[index],
				     &tree->extremes[row - tree->all.items], kind);
	if (!row->reading)
		return;
	fold->row.reading = fold->row.reading ? fold->row.reading : row->reading;
	add_meters(folder->profile, &fold->row, row, EXCLUSIVE);
}

static bool take_row(struct folder *folder, uint32_t index)
{
	const struct row *row = &folder->profile->tree.all.items[index];
	uint32_t caller, repeated, fold, level;
	struct change change;

	leave_to(folder, row->level);
	caller = folder->changes.count ? folder->changes.items[folder->changes.count - 1].fold :
					 NO_INDEX;
	repeated = caller == NO_INDEX ? NO_INDEX : find_above(folder, caller, row);
	fold = repeated == NO_INDEX ? fold_below(folder, caller, row) : repeated;
	if (fold == NO_INDEX)
		return false;
	add_row(folder, fold, row, repeated != NO_INDEX);
	folder->fold_of_row[index] = fold;
	level = folder->folds.items[fold].row.level;
	change = (struct change){ fold, folder->path[level] };
	folder->path[level] = fold;
	if (row->function != NO_INDEX) {
		change.displaced_level = folder->levels[row->function];
		folder->levels[row->function] = level;
	}
	return array_append(folder->changes, change);
}

/*
 * Where calls have led back to a row above, their time has gone there too. The row's total is then
 * not that of whole calls, so it has no figures for one call.
 */
static void sum_upwards(struct folder *folder)
{
	struct fold *folds = folder->folds.items;

	array_each(fold, folder->folds)
		row_make_inclusive_own(&fold->row);
	for (size_t i = folder->folds.count; i--;) {
		struct row *row = &folds[i].row, *parent;

		if (row->time_ns[ELAPSED_INCLUSIVE] != folds[i].entered_ns)
			row->unknown |= UNKNOWN_SINGLE_CALLS | UNKNOWN_AVERAGES;
		if (!row->level)
			continue;
		parent = &folds[folds[i].parent].row;
		parent->descendants += row->descendants + 1;
		row_add_inclusive(parent, row);
		if (row->reading)
			add_meters(folder->profile, parent, row, INCLUSIVE);
	}
}

/* Roots come first, and keep their order. */
static int compare_folds(const void *left, const void *right, void *folds)
{
	const struct fold *a = (const struct fold *)folds + *(const uint32_t *)left;
	const struct fold *b = (const struct fold *)folds + *(const uint32_t *)right;
	uint64_t a_ns = a->row.time_ns[ELAPSED_INCLUSIVE], b_ns = b->row.time_ns[ELAPSED_INCLUSIVE];

	if (a->parent != b->parent)
		return COMPARE(a->parent + 1, b->parent + 1);
	if (a->row.function == NO_INDEX)
		return COMPARE(a, b);
	return a_ns != b_ns ? COMPARE(b_ns, a_ns) : COMPARE(a->row.function, b->row.function);
}

/* The folded tree is no larger, so it takes the place of the other. order has room for it. */
static void lay_out(struct folder *folder, uint32_t *order)
{
	struct profile *profile = folder->profile;
	struct fold *folds = folder->folds.items;
	uint32_t next = 0;

	for (uint32_t i = 0; i < folder->folds.count; i++)
		order[i] = i;
	array_sort_with(order, folder->folds.count, sizeof(*order), compare_folds, folds);
	for (size_t i = 0; i < folder->folds.count; i++) {
		struct fold *fold = &folds[order[i]];

		if (i && fold->parent != folds[order[i - 1]].parent)
			next = folds[fold->parent].position + 1;
		fold->position = next;
		profile->tree.all.items[next] = fold->row;
		if (profile->tree.extremes)
			profile->tree.extremes[next] = folder->extremes.items[order[i]];
		if (profile->parents)
			profile->parents[next] =
				fold->row.level ? folds[fold->parent].position : NO_INDEX;
		if (!fold->row.level)
			profile->sections.items[fold->row.section].root = next;
		next += fold->row.descendants + 1;
	}
	profile->tree.all.count = folder->folds.count;
}

static void move_tallies(const struct folder *folder, struct tallies *tallies)
{
	array_each(tally, tallies->all)
		tally->node = folder->folds.items[folder->fold_of_row[tally->node]].position;
	tallies->tidy_count = 0;
	tallies_tidy(tallies);
}

bool rows_fold_recursion(struct profile *profile)
{
	size_t count = profile->tree.all.count;
	struct folder folder = { profile, .fold_of_row = calloc(count + 1, sizeof(uint32_t)),
				 .path = calloc(count + 1, sizeof(uint32_t)),
				 .levels = calloc(profile->trace->functions.count,
						  sizeof(uint32_t)) };
	bool ok = folder.fold_of_row && folder.path && folder.levels;

	for (uint32_t i = 0; ok && i < count; i++)
		ok = take_row(&folder, i);
	if (ok && folder.folds.items) {
		sum_upwards(&folder);
		lay_out(&folder, folder.path);
		move_tallies(&folder, &profile->tallies);
		move_tallies(&folder, &profile->measured);
	}
	free(folder.folds.items);
	free(folder.extremes.items);
	map_release(&folder.children);
	free(folder.fold_of_row);
	free(folder.changes.items);
	free(folder.path);
	free(folder.levels);
	return ok;
}
