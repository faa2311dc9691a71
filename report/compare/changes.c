/* Orders a comparison by one figure, and drops the pairs in which it has hardly changed. */
#include "report/compare/changes.h"

#include <stdlib.h>

static uint64_t figure_of(const struct row *row, int figure)
{
	return !row ? 0 : figure == FIGURE_CALLS ? row->calls : row->time_ns[figure];
}

uint64_t pair_distance(const struct pair *pair, int figure)
{
	uint64_t now = figure_of(pair->now, figure), before = figure_of(pair->before, figure);

	if (!pair_knows(pair, figure))
		return 0;
	return now > before ? now - before : before - now;
}

uint64_t profile_figure(const struct profile *profile, int figure)
{
	if (figure == FIGURE_CALLS)
		return profile->totals.calls;
	return figure < APPLICATION_INCLUSIVE ? profile->totals.elapsed_ns :
						profile->totals.application_ns;
}

static bool passes(const struct profile *profile, const struct pair *pair, int figure,
		   uint64_t threshold)
{
	uint64_t distance = pair_distance(pair, figure);
	uint64_t whole =
		pair->now && pair->before ?
			figure_of(pair->before, figure) :
			profile_figure(pair->now ? profile : profile->changes.before, figure);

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

static int compare_pairs(const void *left, const void *right, void *figure)
{
	const struct pair *a = left, *b = right;
	int order = COMPARE(pair_distance(b, *(int *)figure), pair_distance(a, *(int *)figure));

	if (!order)
		order = COMPARE(!a->now, !b->now);
	return order ? order : a->now ? COMPARE(a->now, b->now) : COMPARE(a->before, b->before);
}

void changes_sort(struct pairs *pairs, int figure)
{
	if (pairs->all.count > 1)
		qsort_r(pairs->all.items, pairs->all.count, sizeof(struct pair), compare_pairs,
			&figure);
}
