/* Merges the histograms and the extremes of the functions that make up a row. */
#include "report/profile/whole_calls.h"

static size_t find_bins(const struct profile *profile, const struct rows *rows,
			const struct row *row, struct bin bins[BUCKETS])
{
	const struct trace_function *functions = profile->trace->functions.items;
	bool is_module = rows == &profile->modules;
	const struct bin *bin =
		bins_from(&profile->bins, row->section, is_module ? 0 : row->function);
	uint64_t counts[BUCKETS] = { 0 };
	size_t filled = 0;

	for (; bin && bin < profile->bins.all.items + profile->bins.all.count &&
	       bin->owner == row->section && (is_module || bin->function == row->function);
	     bin++)
		if (functions[bin->function].module_path == functions[row->function].module_path)
			counts[bin->bucket] += bin->count;
	for (uint32_t i = 0; i < BUCKETS; i++)
		if (counts[i])
			bins[filled++] = (struct bin){ row->section, row->function, i, counts[i] };
	return filled;
}

static struct extremes find_extremes(const struct profile *profile, const struct rows *rows,
				     const struct row *row)
{
	const struct trace_function *functions = profile->trace->functions.items;
	const struct rows *parts = &profile->functions;
	struct extremes extremes;

	if (rows == parts)
		return rows->extremes[row - rows->all.items];
	extremes_init(&extremes);
	array_each(part, parts->all)
		if (part->section == row->section &&
		    functions[part->function].module_path == functions[row->function].module_path)
			extremes_add(&extremes, &parts->extremes[part - parts->all.items],
				     ELAPSED_INCLUSIVE);
	return extremes;
}

void whole_calls_find(struct whole_calls *found, const struct profile *profile,
		      const struct rows *rows, const struct row *row)
{
	struct extremes extremes;

	found->count = find_bins(profile, rows, row, found->bins);
	found->calls = found->least_ns = found->most_ns = 0;
	if (!found->count)
		return;
	for (size_t i = 0; i < found->count; i++)
		found->calls += found->bins[i].count;
	extremes = find_extremes(profile, rows, row);
	found->least_ns = extremes.least_ns[ELAPSED_INCLUSIVE];
	found->most_ns = extremes.most_ns[ELAPSED_INCLUSIVE];
}

uint64_t whole_calls_percentile_ns(const struct whole_calls *calls, unsigned percent)
{
	if (percent % 100)
		return bins_percentile_ns(calls->bins, calls->count, percent, calls->least_ns,
					  calls->most_ns);
	return percent ? calls->most_ns : calls->least_ns;
}
