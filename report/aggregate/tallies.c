/* Collects tallies. They are merged whenever their number has doubled, which bounds their memory.
 */
#include "report/aggregate/tallies.h"

enum { LEAST_UNTIDY = 1 << 14 };

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	if (a->node != b->node)
		return COMPARE(a->node, b->node);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->function != b->function)
		return COMPARE(a->function, b->function);
	return a->other != b->other ? COMPARE(a->other, b->other) : COMPARE(a->offset, b->offset);
}

void tallies_tidy(struct tallies *tallies)
{
	struct tally *all = tallies->all.items;
	size_t kept = 0;

	if (tallies->tidy_count == tallies->all.count)
		return;
	array_sort(tallies->all, compare_tallies);
	for (size_t i = 0; i < tallies->all.count; i++) {
		if (kept && !compare_tallies(&all[kept - 1], &all[i])) {
			all[kept - 1].count += all[i].count;
			all[kept - 1].ns += all[i].ns;
		} else {
			all[kept++] = all[i];
		}
	}
	tallies->all.count = tallies->tidy_count = kept;
}

bool tallies_add(struct tallies *tallies, struct tally tally)
{
	if (tallies->all.count > 2 * tallies->tidy_count + LEAST_UNTIDY)
		tallies_tidy(tallies);
	return array_append(tallies->all, tally);
}

size_t tallies_from(const struct tallies *tallies, uint32_t node)
{
	size_t low = 0;

	for (size_t high = tallies->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (tallies->all.items[middle].node < node)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
