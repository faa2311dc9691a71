/* One pass over the call tree, which keeps how many rows of each set are on the current path. */
#include "report/profile/function_sets.h"

#include <stdlib.h>

struct tallier {
	struct tallies *tallies;
	const struct profile *profile;
	const uint32_t *set_of_function;
	uint32_t *open; /* by set */
	ARRAY(const struct row *) path;
	struct map callers;
};

static uint32_t set_of(const struct tallier *tallier, const struct row *row)
{
	return row->function == NO_INDEX ? NO_INDEX : tallier->set_of_function[row->function];
}

static void add_row(struct tally *tally, const struct row *row, bool outermost)
{
	tally->has_run = true;
	tally->calls += row->calls;
	tally->outermost_calls += outermost ? row->calls : 0;
	tally->uncertainty_ns += outermost ? row->uncertainty_ns[INCLUSIVE] : 0;
	for (int kind = 0; kind < TIME_KINDS; kind++)
		if (outermost || kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE)
			tally->time_ns[kind] += row->time_ns[kind];
}

static bool take_row(struct tallier *tallier, const struct row *row, uint32_t set)
{
	struct tallies *tallies = tallier->tallies;
	uint32_t caller = tallier->path.count ?
				  tallier->path.items[tallier->path.count - 1]->function :
				  NO_INDEX;
	uint32_t number = map_number(&tallier->callers, map_pair(set, caller));
	bool outermost = !tallier->open[set]++;

	if (!number || (number > tallies->callers.count &&
			!array_append(tallies->callers, (struct caller_tally){ set, caller })))
		return false;
	add_row(&tallies->of_set[set], row, outermost);
	add_row(&tallies->callers.items[number - 1].tally, row, outermost);
	return true;
}

static bool walk_tree(struct tallier *tallier)
{
	array_each(row, tallier->profile->tree.all) {
		uint32_t set;

		while (tallier->path.count > row->level) {
			set = set_of(tallier, tallier->path.items[--tallier->path.count]);
			if (set != NO_INDEX)
				tallier->open[set]--;
		}
		set = set_of(tallier, row);
		if ((set != NO_INDEX && !take_row(tallier, row, set)) ||
		    !array_append(tallier->path, row))
			return false;
	}
	return true;
}

/*
 * No time is more than a 64th above the middle of its bucket. The tree's sum can also be above that
 * of the calls where overhead was clamped, so what is uncertain does not count.
 */
static void find_clipped(struct tally *tally, const struct bin *bins, bool is_sliced)
{
	unsigned __int128 whole_ns = tally->uncertainty_ns;

	for (size_t i = 0; i < tally->bins; i++) {
		uint64_t middle_ns = bucket_middle_ns(bins[i].bucket);

		whole_ns += (unsigned __int128)bins[i].count * (middle_ns + middle_ns / 64 + 1);
		tally->whole_calls += bins[i].count;
	}
	if ((is_sliced || tally->outermost_calls > tally->whole_calls) &&
	    tally->time_ns[ELAPSED_INCLUSIVE] > whole_ns)
		tally->clipped_ns = tally->time_ns[ELAPSED_INCLUSIVE] - (uint64_t)whole_ns;
}

static bool take_single_calls(struct tallier *tallier, size_t sets)
{
	const struct rows *functions = &tallier->profile->functions;
	struct tallies *tallies = tallier->tallies;

	for (size_t i = 0; functions->extremes && i < functions->all.count; i++) {
		const struct extremes *extremes = &functions->extremes[i];
		uint32_t set = set_of(tallier, &functions->all.items[i]);
		struct tally *tally = set == NO_INDEX ? NULL : &tallies->of_set[set];

		if (tally && extremes->least_ns[ELAPSED_INCLUSIVE] < tally->least_ns)
			tally->least_ns = extremes->least_ns[ELAPSED_INCLUSIVE];
		if (tally && extremes->most_ns[ELAPSED_INCLUSIVE] > tally->most_ns)
			tally->most_ns = extremes->most_ns[ELAPSED_INCLUSIVE];
	}
	array_each(bin, tallier->profile->bins.all) {
		uint32_t set = tallier->set_of_function[bin->function];

		if (set != NO_INDEX &&
		    !array_append(tallies->bins.all,
				  (struct bin){ set, 0, bin->bucket, bin->count }))
			return false;
	}
	bins_tidy(&tallies->bins);
	for (uint32_t set = 0; set < sets; set++) {
		struct tally *tally = &tallies->of_set[set];
		const struct bin *first = bins_find(&tallies->bins, set, 0, &tally->bins);

		tally->first_bin = tally->bins ? (size_t)(first - tallies->bins.all.items) : 0;
		find_clipped(tally, first, cut_is_partial(&tallier->profile->query.cut));
	}
	return true;
}

bool tallies_init(struct tallies *tallies, const struct profile *profile,
		  const uint32_t *set_of_function, size_t sets)
{
	struct tallier tallier = { tallies, profile, set_of_function,
				   calloc(sets + 1, sizeof(uint32_t)) };
	bool ok;

	*tallies = (struct tallies){ calloc(sets + 1, sizeof(struct tally)) };
	ok = tallier.open && tallies->of_set;
	for (size_t set = 0; ok && set < sets; set++)
		tallies->of_set[set].least_ns = UINT64_MAX;
	ok = ok && walk_tree(&tallier) && take_single_calls(&tallier, sets);
	free(tallier.open);
	free(tallier.path.items);
	map_release(&tallier.callers);
	return ok;
}

void tallies_release(struct tallies *tallies)
{
	free(tallies->of_set);
	free(tallies->callers.items);
	free(tallies->bins.all.items);
}

uint64_t tally_percentile_ns(const struct tallies *tallies, const struct tally *tally,
			     unsigned percent)
{
	uint64_t ns;

	if (!tally->bins)
		return 0;
	ns = bins_percentile_ns(tallies->bins.all.items + tally->first_bin, tally->bins, percent);
	return ns < tally->least_ns ? tally->least_ns : ns > tally->most_ns ? tally->most_ns : ns;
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
