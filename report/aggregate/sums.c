/* Makes and merges sums, and numbers the roots of their trees. */
#include "report/aggregate/sums.h"

#include <stdlib.h>

uint32_t parts_number(struct parts *parts, struct part part)
{
	uint32_t number = array_reserve(parts->all, parts->all.count + 1) ?
				  map_number(&parts->numbers, map_pair(part.who, part.piece)) :
				  0;

	if (number > parts->all.count)
		parts->all.items[parts->all.count++] = part;
	return number - 1;
}

uint32_t parts_find(const struct parts *parts, struct part part)
{
	return map_get(&parts->numbers, map_pair(part.who, part.piece)) - 1;
}

void parts_release(struct parts *parts)
{
	array_release(parts->all);
	map_release(&parts->numbers);
}

bool sums_init(struct sums *sums, bool has_extremes)
{
	*sums = (struct sums){ 0 };
	return tree_init(&sums->forest, has_extremes);
}

void sums_release(struct sums *sums)
{
	tree_release(&sums->forest);
	parts_release(&sums->roots);
	free(sums->bins.all.items);
	free(sums->threads.items);
	slow_calls_release(&sums->slowest);
	slow_calls_release(&sums->captured);
	*sums = (struct sums){ 0 };
}

uint32_t sums_root(struct sums *sums, struct part part)
{
	uint32_t key = parts_number(&sums->roots, part);

	return key == NO_INDEX ? 0 : tree_child(&sums->forest, 0, key);
}

bool sums_move_trees(struct sums *into, struct sums *from, const uint32_t *lane_of_thread,
		     bool keeps_pieces)
{
	size_t count = from->roots.all.count;
	uint32_t *keys = calloc(2 * count + 1, sizeof(*keys)),
		 *targets = keys ? keys + count : NULL;
	bool ok = keys, is_same = !into->roots.all.count;

	for (size_t i = 0; ok && i < count; i++) {
		struct part part = from->roots.all.items[i];

		part.who = lane_of_thread[part.who];
		part.piece = keeps_pieces ? part.piece : 0;
		targets[i] = part.who == NO_INDEX ? 0 : sums_root(into, part);
		keys[i] = targets[i] ? into->forest.nodes.items[targets[i]].function : NO_INDEX;
		ok = targets[i] || part.who == NO_INDEX;
		is_same &= keys[i] == i;
	}
	if (ok && is_same) {
		tree_release(&into->forest);
		into->forest = from->forest;
		from->forest = (struct tree){ 0 };
	}
	ok = ok && (is_same || tree_merge(&into->forest, &from->forest, targets)) &&
	     bins_move(&into->bins, &from->bins, keys);
	free(keys);
	return ok;
}

void totals_add(struct totals *into, const struct totals *from)
{
	into->calls += from->calls;
	into->elapsed_ns += from->elapsed_ns;
	into->application_ns += from->application_ns;
	into->overhead_ns += from->overhead_ns;
	into->uncertainty_ns += from->uncertainty_ns;
	into->stall_ns += from->stall_ns;
	into->samples += from->samples;
	into->sampled_ns += from->sampled_ns;
	into->ready_ns += from->ready_ns;
	into->has_measures |= from->has_measures;
}
