/* Merges the readings of like rows. */
#include "report/profile/metered.h"

#include "report/aggregate/rollup.h"

#include <stdlib.h>

uint32_t *like_paths(const struct profile *profile)
{
	uint32_t *firsts = calloc(profile->tree.all.count + 1, sizeof(*firsts));
	struct map paths = { 0 };

	for (uint32_t i = 0; firsts && i < profile->tree.all.count; i++) {
		const struct row *row = &profile->tree.all.items[i];
		uint32_t step =
			row->function == NO_INDEX ? BRANCH_FLAG | row->other : row->function;
		uint64_t key = row->level ? map_pair(firsts[profile->parents[i]], step) :
					    map_pair(NO_INDEX, row_section(profile, row)->piece);

		if (map_get(&paths, key) || map_put(&paths, key, i + 1)) {
			firsts[i] = map_get(&paths, key) - 1;
		} else {
			free(firsts);
			firsts = NULL;
		}
	}
	map_release(&paths);
	return firsts;
}

static bool add_row(struct metered_list *list, const struct profile *profile, const struct row *row,
		    uint32_t number)
{
	uint32_t values = 2 * meter_count(profile->trace);

	if (number > list->all.count) {
		if (!array_append(list->all,
				  (struct metered){ row, row_section(profile, row)->piece,
						    list->values.count }))
			return false;
		for (uint32_t i = 0; i < values; i++)
			if (!array_append(list->values, 0))
				return false;
	}
	for (uint32_t i = 0; i < values; i++)
		list->values.items[list->all.items[number - 1].first_value + i] +=
			row_reading(profile, row, i / 2, (int)(i % 2));
	return true;
}

bool metered_list_init(struct metered_list *list, const struct profile *profile,
		       const struct rows *rows)
{
	uint32_t *paths = rows == &profile->tree ? like_paths(profile) : NULL;
	bool ok = paths || rows != &profile->tree;
	struct map numbers = { 0 };

	*list = (struct metered_list){ 0 };
	for (size_t i = 0; ok && i < rows->all.count; i++) {
		const struct row *row = &rows->all.items[i];
		uint32_t number;

		if (!row->reading)
			continue;
		number = map_number(&numbers, map_pair(row_section(profile, row)->piece,
						       paths ? paths[i] : row->function));
		ok = number && add_row(list, profile, row, number);
	}
	map_release(&numbers);
	free(paths);
	return ok;
}

void metered_list_release(struct metered_list *list)
{
	array_release(list->all);
	array_release(list->values);
}

/* The index of the first that is not of an earlier piece. */
static size_t first_of(const struct metered_list *list, uint32_t piece)
{
	size_t low = 0;

	for (size_t high = list->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (list->all.items[middle].piece < piece)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void metered_list_narrow(struct metered_list *copy, uint32_t piece)
{
	size_t first = first_of(copy, piece);

	copy->all.count = first_of(copy, piece + 1) - first;
	if (first)
		copy->all.items += first;
}

static int largest_first(const void *left, const void *right, void *context)
{
	const struct metered *a = left, *b = right;
	const uint64_t *values = context;

	if (a->piece != b->piece)
		return COMPARE(a->piece, b->piece);
	if (values[a->first_value] != values[b->first_value])
		return COMPARE(values[b->first_value], values[a->first_value]);
	return COMPARE(a->row, b->row);
}

void metered_list_sort(struct metered_list *list, uint32_t meter, int side)
{
	if (list->all.count)
		array_sort_with(list->all.items, list->all.count, sizeof(struct metered),
				largest_first, list->values.items + 2 * (size_t)meter + side);
}
