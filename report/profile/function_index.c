/* Sorts the places of each list by function, by counting them. */
#include "report/profile/function_index.h"

#include <stdlib.h>

/* NO_INDEX for an item that has none. */
static uint32_t function_at(const struct profile *profile, enum listing listing, size_t place)
{
	switch (listing) {
	case LISTING_TREE:
		return profile->tree.all.items[place].function;
	case LISTING_FUNCTIONS:
		return profile->functions.all.items[place].function;
	case LISTING_TALLIES:
		return profile->tallies.all.items[place].function;
	default:
		return profile->bins.all.items[place].function;
	}
}

static bool index_list(struct function_index *index, enum listing listing, size_t count)
{
	size_t functions = index->profile->trace->functions.count, total = 0;
	size_t *ends = index->ends[listing] = calloc(functions, sizeof(*ends));
	uint32_t *places = index->places[listing] = calloc(count + 1, sizeof(*places));

	if (!ends || !places)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint32_t function = function_at(index->profile, listing, i);

		if (function != NO_INDEX)
			ends[function]++;
	}
	for (size_t i = 0; i < functions; i++) {
		size_t own = ends[i];

		ends[i] = total;
		total += own;
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t function = function_at(index->profile, listing, i);

		if (function != NO_INDEX)
			places[ends[function]++] = (uint32_t)i;
	}
	return true;
}

static bool find_callers(struct function_index *index)
{
	const struct row *rows = index->profile->tree.all.items;
	size_t count = index->profile->tree.all.count;

	index->callers = calloc(count + 1, sizeof(*index->callers));
	if (!index->callers)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!rows[i].level)
			index->callers[i] = NO_INDEX;
		for (size_t child = i + 1; child <= i + rows[i].descendants;
		     child += rows[child].descendants + 1)
			index->callers[child] = rows[i].function;
	}
	return true;
}

bool function_index_init(struct function_index *index, const struct profile *profile)
{
	*index = (struct function_index){ profile };
	return find_callers(index) && index_list(index, LISTING_TREE, profile->tree.all.count) &&
	       index_list(index, LISTING_FUNCTIONS, profile->functions.all.count) &&
	       index_list(index, LISTING_TALLIES, profile->tallies.all.count) &&
	       index_list(index, LISTING_BINS, profile->bins.all.count);
}

void function_index_release(struct function_index *index)
{
	free(index->callers);
	for (int i = 0; i < LISTINGS; i++) {
		free(index->ends[i]);
		free(index->places[i]);
	}
}

const uint32_t *function_index_find(const struct function_index *index, enum listing listing,
				    uint32_t function, size_t *count)
{
	size_t first = function ? index->ends[listing][function - 1] : 0;

	*count = index->ends[listing][function] - first;
	return index->places[listing] + first;
}
