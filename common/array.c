/* The parts of array.h that are not macros. */
#include "common/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_SPARE_BYTES = 1024 };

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

/* qsort need not keep equal items in order. glibc's does, and musl's does not. */
#ifdef __GLIBC__
enum { QSORT_IS_STABLE = true };
#else
enum { QSORT_IS_STABLE = false };
#endif

struct sorting {
	size_t item_bytes;
	int (*compare)(const void *, const void *, void *);
	void *context;
	char *spare; /* room for half of the items */
};

/* The compiler copies the usual sizes without a call. */
static void copy_item(char *to, const char *from, size_t bytes)
{
	if (bytes == sizeof(uint32_t))
		memcpy(to, from, sizeof(uint32_t));
	else if (bytes == sizeof(uint64_t))
		memcpy(to, from, sizeof(uint64_t));
	else
		memcpy(to, from, bytes);
}

/* Joins the two sorted runs that meet at right. */
static void merge(const struct sorting *sorting, char *items, const char *right, const char *end)
{
	size_t bytes = sorting->item_bytes, left_bytes = (size_t)(right - items);
	const char *left = sorting->spare, *left_end = left + left_bytes;

	if (sorting->compare(right - bytes, right, sorting->context) <= 0)
		return;
	memcpy(sorting->spare, items, left_bytes);
	for (; left < left_end && right < end; items += bytes) {
		if (sorting->compare(left, right, sorting->context) <= 0) {
			copy_item(items, left, bytes);
			left += bytes;
		} else {
			copy_item(items, right, bytes);
			right += bytes;
		}
	}
	memcpy(items, left, (size_t)(left_end - left));
}

/* NOLINTNEXTLINE(misc-no-recursion): each level has half of the items */
static void merge_sort(const struct sorting *sorting, char *items, size_t count)
{
	char *right = items + count / 2 * sorting->item_bytes;

	if (count < 2)
		return;
	merge_sort(sorting, items, count / 2);
	merge_sort(sorting, right, count - count / 2);
	merge(sorting, items, right, items + count * sorting->item_bytes);
}

void array_merge_sort(void *items, size_t count, size_t item_bytes,
		      int (*compare)(const void *, const void *, void *), void *context)
{
	_Alignas(max_align_t) char small[SMALL_SPARE_BYTES];
	size_t spare_bytes = count / 2 * item_bytes;
	struct sorting sorting = { item_bytes, compare, context };

	if (count < 2)
		return;
	sorting.spare = spare_bytes > sizeof(small) ? malloc(spare_bytes) : small;
	if (sorting.spare)
		merge_sort(&sorting, items, count);
	else
		qsort_r(items, count, item_bytes, compare, context);
	if (sorting.spare != small)
		free(sorting.spare);
}

void array_sort_with(void *items, size_t count, size_t item_bytes,
		     int (*compare)(const void *, const void *, void *), void *context)
{
	if (!QSORT_IS_STABLE)
		array_merge_sort(items, count, item_bytes, compare, context);
	else if (count > 1)
		qsort_r(items, count, item_bytes, compare, context);
}

static int compare_plainly(const void *a, const void *b, void *compare)
{
	return (*(int (**)(const void *, const void *))compare)(a, b);
}

void array_sort_items(void *items, size_t count, size_t item_bytes,
		      int (*compare)(const void *, const void *))
{
	if (!QSORT_IS_STABLE)
		array_merge_sort(items, count, item_bytes, compare_plainly, &compare);
	else if (count > 1)
		qsort(items, count, item_bytes, compare);
}
