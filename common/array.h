/* Growing arrays of any type. Start from zeroes; free(array.items) releases one. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types as arguments */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Make room for total items. False for lack of memory. */
#define array_reserve(array, total)     \
	((total) <= (array).capacity || \
	 array_grow(&(array).items, &(array).capacity, total, sizeof(__typeof__(*(array).items))))

/* The place of a new last item, not yet filled in, or NULL for lack of memory. */
#define array_add(array) \
	(array_reserve(array, (array).count + 1) ? &(array).items[(array).count++] : NULL)

/* False for lack of memory. The value must not depend on the array's count. */
#define array_append(array, ...)                    \
	(array_reserve(array, (array).count + 1) && \
	 ((array).items[(array).count++] = (__VA_ARGS__), true))

/* The same in a program, which ends for lack of memory. */
#define array_push(array, ...) must_succeed(array_append(array, __VA_ARGS__))

#define array_release(array) \
	(free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

#define array_sort(array, compare) \
	array_sort_items((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)

#define array_each(item, array)                                \
	for (__typeof__(*(array).items) *item = (array).items; \
	     item && item < (array).items + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

/* For a comparison function. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

bool array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_bytes);

/*
 * Use these for qsort and qsort_r. Equal items keep their order, unless memory runs out, so a
 * report is the same with any C library.
 */
void array_sort_items(void *items, size_t count, size_t item_bytes,
		      int (*compare)(const void *, const void *));
void array_sort_with(void *items, size_t count, size_t item_bytes,
		     int (*compare)(const void *, const void *, void *), void *context);
/* What those two use where the C library's own sort is not stable. */
void array_merge_sort(void *items, size_t count, size_t item_bytes,
		      int (*compare)(const void *, const void *, void *), void *context);

#endif
