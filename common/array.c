/* The parts of array.h that are not macros. */
#include "common/array.h"

#include <stdlib.h>
#include <string.h>

bool array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_bytes)
{
	size_t wanted = *capacity < 4 ? 4 : 2 * *capacity;
	void *items;

	if (wanted < total)
		wanted = total;
	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, wanted, item_bytes);
	if (!items)
		return false;
	memcpy(items_pointer, &items, sizeof(items));
	*capacity = wanted;
	return true;
}

void array_sort_items(void *items, size_t count, size_t item_bytes,
		      int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_bytes, compare);
}
