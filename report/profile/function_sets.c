/*
 * Sums sets of functions in one pass over the call tree, counting how many rows of each set are on
 * the current path.
 */
#include "report/profile/function_sets.h"

#include "report/profile/rows.h"

#include <stdlib.h>

struct pass {
	struct function_sets *sets;
	const struct profile *profile;
	const uint32_t *set_of_function;
	uint32_t *open; /* by set */
	ARRAY(const struct row *) path;
	struct map callers;
};

static uint32_t set_of(const struct pass *pass, const struct row *row)
{
	return row->function == NO_INDEX ? NO_INDEX : pass->set_of_function[row->function];
}

static bool add_row(struct pass *pass, const struct row *row, uint32_t set, uint32_t caller,
		    bool outermost)
{
	struct function_sets *sets = pass->sets;
	uint32_t number = map_number(&pass->callers, map_pair(set, caller));

	if (!number || (number > sets->callers.count &&
			!array_append(sets->callers, (struct set_caller){ set, caller })))
		return false;
	sets->of_set[set].has_run = true;
	row_add(&sets->of_set[set].row, row, outermost);
	row_add(&sets->callers.items[number - 1].row, row, outermost);
	return true;
}

static bool take_row(struct pass *pass, const struct row *row, uint32_t set)
{
	return add_row(pass, row, set,
		       pass->path.count ? pass->path.items[pass->path.count - 1]->function :
					  NO_INDEX,
		       !pass->open[set]++);
}

static bool take_counted_calls(struct pass *pass)
{
	array_each(tally, pass->profile->tallies.all) {
		uint32_t set = pass->set_of_function[tally->function];

		if (tally->kind != ESCAPE_CALLS || set == NO_INDEX)
			continue;
		pass->sets->of_set[set].counted_calls += tally->count;
		if (!add_row(pass, &(struct row){ .calls = tally->count }, set,
			     tally->other ? tally->other : NO_INDEX, true))
			return false;
	}
	return true;
}

static bool walk_tree(struct pass *pass)
{
	array_each(row, pass->profile->tree.all) {
		uint32_t set;

		while (pass->path.count > row->level) {
			set = set_of(pass, pass->path.items[--pass->path.count]);
			if (set != NO_INDEX)
				pass->open[set]--;
		}
		set = set_of(pass, row);
		if ((set != NO_INDEX && !take_row(pass, row, set)) ||
		    !array_append(pass->path, row))
			return false;
	}
	return true;
}

/*
 * No time is more than a 64th above the middle of its bucket. The tree's sum can also be above that
 * of the calls where overhead was clamped, so what is uncertain does not count.
 */
static void find_clipped(struct set_row *sum, const struct bin *bins, bool is_sliced)
{
	unsigned __int128 whole_ns = sum->row.uncertainty_ns[INCLUSIVE];

	for (size_t i = 0; i < sum->bins; i++) {
		uint64_t middle_ns = bucket_middle_ns(bins[i].bucket);

		whole_ns += (unsigned __int128)bins[i].count * (middle_ns + middle_ns / 64 + 1);
		sum->whole_calls += bins[i].count;
	}
	if ((is_sliced || sum->row.outermost_calls > sum->whole_calls) &&
	    sum->row.time_ns[ELAPSED_INCLUSIVE] > whole_ns)
		sum->clipped_ns = sum->row.time_ns[ELAPSED_INCLUSIVE] - (uint64_t)whole_ns;
}

static bool take_single_calls(struct pass *pass, size_t count)
{
	const struct rows *functions = &pass->profile->functions;
	struct function_sets *sets = pass->sets;

	for (size_t i = 0; functions->extremes && i < functions->all.count; i++) {
		const struct extremes *extremes = &functions->extremes[i];
		uint32_t set = set_of(pass, &functions->all.items[i]);
		struct set_row *sum = set == NO_INDEX ? NULL : &sets->of_set[set];

		if (sum && extremes->least_ns[ELAPSED_INCLUSIVE] < sum->least_ns)
			sum->least_ns = extremes->least_ns[ELAPSED_INCLUSIVE];
		if (sum && extremes->most_ns[ELAPSED_INCLUSIVE] > sum->most_ns)
			sum->most_ns = extremes->most_ns[ELAPSED_INCLUSIVE];
	}
	array_each(bin, pass->profile->bins.all) {
		uint32_t set = pass->set_of_function[bin->function];

		if (set != NO_INDEX &&
		    !array_append(sets->bins.all, (struct bin){ set, 0, bin->bucket, bin->count }))
			return false;
	}
	bins_tidy(&sets->bins);
	for (uint32_t set = 0; set < count; set++) {
		struct set_row *sum = &sets->of_set[set];
		const struct bin *first = bins_find(&sets->bins, set, 0, &sum->bins);

		sum->first_bin = sum->bins ? (size_t)(first - sets->bins.all.items) : 0;
		find_clipped(sum, first, cut_is_partial(&pass->profile->query.cut));
	}
	return true;
}

bool function_sets_init(struct function_sets *sets, const struct profile *profile,
			const uint32_t *set_of_function, size_t count)
{
	struct pass pass = { sets, profile, set_of_function, calloc(count + 1, sizeof(uint32_t)) };
	bool ok;

	*sets = (struct function_sets){ calloc(count + 1, sizeof(struct set_row)) };
	ok = pass.open && sets->of_set;
	for (size_t set = 0; ok && set < count; set++)
		sets->of_set[set].least_ns = UINT64_MAX;
	ok = ok && walk_tree(&pass) && take_counted_calls(&pass) && take_single_calls(&pass, count);
	free(pass.open);
	free(pass.path.items);
	map_release(&pass.callers);
	return ok;
}

void function_sets_release(struct function_sets *sets)
{
	free(sets->of_set);
	free(sets->callers.items);
	free(sets->bins.all.items);
}

uint64_t set_row_percentile_ns(const struct function_sets *sets, const struct set_row *sum,
			       unsigned percent)
{
	if (!sum->bins)
		return 0;
	return bins_percentile_ns(sets->bins.all.items + sum->first_bin, sum->bins, percent,
				  sum->least_ns, sum->most_ns);
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t median_of(uint64_t *values, size_t count)
{
	uint64_t low;

	array_sort_items(values, count, sizeof(*values), compare_values);
	low = values[(count - 1) / 2];
	return low + (values[count / 2] - low + 1) / 2;
}
