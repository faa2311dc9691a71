/*
 * Sums sets of functions over their rows of the call tree, in the tree's order, so that a row which
 * lies below another of its set is known as such.
 */
#include "report/profile/function_sets.h"

#include "report/profile/rows.h"

#include <stdlib.h>

/* Where a list of the profile has a member. */
struct occurrence {
	uint32_t place, set;
};

struct pass {
	struct function_sets *sets;
	const struct profile *profile;
	const struct function_index *index;
	const struct set_members *members;
	size_t *open_until; /* by set: the row that follows those below its last outermost one */
	ARRAY(struct occurrence) found;
	struct map callers;
};

static int compare_occurrences(const void *left, const void *right)
{
	return COMPARE(((const struct occurrence *)left)->place,
		       ((const struct occurrence *)right)->place);
}

/* Set found to the members' places in a list, in its order. */
static bool find_members(struct pass *pass, enum listing listing)
{
	pass->found.count = 0;
	array_each(member, pass->members->all) {
		size_t count;
		const uint32_t *places =
			function_index_find(pass->index, listing, member->function, &count);

		for (size_t i = 0; i < count; i++)
			if (!array_append(pass->found,
					  (struct occurrence){ places[i], member->set }))
				return false;
	}
	array_sort(pass->found, compare_occurrences);
	return true;
}

static bool add_row(struct pass *pass, const struct row *row, uint32_t set, uint32_t caller,
		    bool outermost)
{
	struct function_sets *sets = pass->sets;
	uint32_t number = map_number(&pass->callers, map_pair(set, caller));
	size_t meters = meter_count(pass->profile->trace);

	if (!number || (number > sets->callers.count &&
			!array_append(sets->callers, (struct set_caller){ set, caller })))
		return false;
	while (sets->caller_readings.count < sets->callers.count * meters)
		if (!array_append(sets->caller_readings, 0))
			return false;
	for (uint32_t meter = 0; outermost && row->reading && meter < meters; meter++) {
		uint64_t value = row_reading(pass->profile, row, meter, INCLUSIVE);

		sets->readings[set * meters + meter] += value;
		sets->caller_readings.items[(number - 1) * meters + meter] += value;
	}
	sets->of_set[set].has_run = true;
	row_add(&sets->of_set[set].row, row, outermost);
	row_add(&sets->callers.items[number - 1].row, row, outermost);
	return true;
}

static bool take_counted_calls(struct pass *pass)
{
	if (!find_members(pass, LISTING_TALLIES))
		return false;
	array_each(found, pass->found) {
		const struct tally *tally = &pass->profile->tallies.all.items[found->place];

		if (tally->kind != ESCAPE_CALLS)
			continue;
		pass->sets->of_set[found->set].counted_calls += tally->count;
		if (!add_row(pass, &(struct row){ .calls = tally->count }, found->set,
			     tally->other ? tally->other : NO_INDEX, true))
			return false;
	}
	return true;
}

static bool take_tree(struct pass *pass)
{
	if (!find_members(pass, LISTING_TREE))
		return false;
	array_each(found, pass->found) {
		const struct row *row = &pass->profile->tree.all.items[found->place];
		bool outermost = found->place >= pass->open_until[found->set];

		if (outermost)
			pass->open_until[found->set] = (size_t)found->place + 1 + row->descendants;
		if (!add_row(pass, row, found->set, pass->index->callers[found->place], outermost))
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

	if (!find_members(pass, LISTING_FUNCTIONS))
		return false;
	for (size_t i = 0; functions->extremes && i < pass->found.count; i++) {
		const struct extremes *extremes = &functions->extremes[pass->found.items[i].place];
		struct set_row *sum = &sets->of_set[pass->found.items[i].set];

		if (extremes->least_ns[ELAPSED_INCLUSIVE] < sum->least_ns)
			sum->least_ns = extremes->least_ns[ELAPSED_INCLUSIVE];
		if (extremes->most_ns[ELAPSED_INCLUSIVE] > sum->most_ns)
			sum->most_ns = extremes->most_ns[ELAPSED_INCLUSIVE];
	}
	if (!find_members(pass, LISTING_BINS))
		return false;
	array_each(found, pass->found) {
		const struct bin *bin = &pass->profile->bins.all.items[found->place];

		if (!array_append(sets->bins.all,
				  (struct bin){ found->set, 0, bin->bucket, bin->count }))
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

bool function_sets_init(struct function_sets *sets, const struct function_index *index,
			const struct set_members *members, size_t count)
{
	struct pass pass = { sets, index->profile, index, members,
			     calloc(count + 1, sizeof(size_t)) };
	bool ok;

	*sets = (struct function_sets){ calloc(count + 1, sizeof(struct set_row)) };
	sets->readings = calloc(count * meter_count(index->profile->trace) + 1, sizeof(uint64_t));
	ok = pass.open_until && sets->of_set && sets->readings;
	for (size_t set = 0; ok && set < count; set++)
		sets->of_set[set].least_ns = UINT64_MAX;
	ok = ok && take_tree(&pass) && take_counted_calls(&pass) && take_single_calls(&pass, count);
	free(pass.open_until);
	free(pass.found.items);
	map_release(&pass.callers);
	return ok;
}

void function_sets_release(struct function_sets *sets)
{
	free(sets->of_set);
	free(sets->readings);
	free(sets->caller_readings.items);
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
