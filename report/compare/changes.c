/* Orders a comparison by one figure, and drops the pairs in which it has hardly changed. */
#include "report/compare/changes.h"

#include <stdlib.h>

static uint32_t meter_in(const struct profile *profile, bool is_earlier, int figure)
{
	return is_earlier ? meter_like(profile->trace, figure_meter(figure),
				       profile->changes.before->trace) :
			    figure_meter(figure);
}

static uint64_t figure_of(const struct profile *profile, const struct pair *pair, bool is_earlier,
			  int figure)
{
	const struct row *row = is_earlier ? pair->before : pair->now;

	if (figure >= FIGURE_METERS)
		return row_reading(is_earlier ? profile->changes.before : profile, row,
				   meter_in(profile, is_earlier, figure), figure_side(figure));
	return !row ? 0 : figure == FIGURE_CALLS ? row->calls : row->time_ns[figure];
}

uint64_t pair_distance(const struct profile *profile, const struct pair *pair, int figure)
{
	uint64_t now = figure_of(profile, pair, false, figure),
		 before = figure_of(profile, pair, true, figure);

	if (!pair_knows(pair, figure))
		return 0;
	return now > before ? now - before : before - now;
}

uint64_t profile_figure(const struct profile *profile, bool is_earlier, int figure)
{
	const struct profile *side = is_earlier ? profile->changes.before : profile;

	if (figure >= FIGURE_METERS)
		return profile_reading(side, NO_INDEX, meter_in(profile, is_earlier, figure));
	if (figure == FIGURE_CALLS)
		return side->totals.calls;
	return figure < APPLICATION_INCLUSIVE ? side->totals.elapsed_ns :
						side->totals.application_ns;
}

static bool passes(const struct profile *profile, const struct pair *pair, int figure,
		   uint64_t threshold)
{
	uint64_t distance = pair_distance(profile, pair, figure);
	uint64_t whole = pair->now && pair->before ? figure_of(profile, pair, true, figure) :
						     profile_figure(profile, !pair->now, figure);

	if (!threshold || !distance)
		return !threshold;
	return (unsigned __int128)distance * 10000 >= (unsigned __int128)whole * threshold;
}

/* A row of a tree stays if one below it does. */
bool changes_narrow(const struct profile *profile, struct pairs *pairs, int figure,
		    uint64_t threshold)
{
	size_t count = pairs->all.count;
	uint32_t *kept_from = calloc(count + 1, sizeof(*kept_from));
	struct pair *all = pairs->all.items;

	if (!kept_from)
		return false;
	for (size_t i = count; i--;) {
		all[i].descendants = kept_from[i + 1] - kept_from[i + 1 + all[i].descendants];
		kept_from[i] = kept_from[i + 1] +
			       (all[i].descendants || passes(profile, &all[i], figure, threshold));
	}
	pairs->all.count = 0;
	for (size_t i = 0; i < count; i++)
		if (kept_from[i] > kept_from[i + 1])
			all[pairs->all.count++] = all[i];
	free(kept_from);
	return true;
}

struct ordering {
	const struct profile *profile;
	int figure;
};

static int compare_pairs(const void *left, const void *right, void *context)
{
	const struct ordering *by = context;
	const struct pair *a = left, *b = right;
	int order = COMPARE(pair_distance(by->profile, b, by->figure),
			    pair_distance(by->profile, a, by->figure));

	if (!order)
		order = COMPARE(!a->now, !b->now);
	return order ? order : a->now ? COMPARE(a->now, b->now) : COMPARE(a->before, b->before);
}

void changes_sort(const struct profile *profile, struct pairs *pairs, int figure)
{
	array_sort_with(pairs->all.items, pairs->all.count, sizeof(struct pair), compare_pairs,
			&(struct ordering){ profile, figure });
}
