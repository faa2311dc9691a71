/* The merge sort, against a model that picks out the items of each key in turn. */
#include "common/array.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { KEYS = 7, MOST_ITEMS = 700, MOST_ITEM_BYTES = 24 };

/* An item's first byte is its key. */
static int compare_keys(const void *a, const void *b, void *unused)
{
	(void)unused;
	return COMPARE(*(const uint8_t *)a, *(const uint8_t *)b);
}

static void sort_random_items(size_t count, size_t item_bytes, unsigned *seed)
{
	static uint8_t items[MOST_ITEMS * MOST_ITEM_BYTES], expected[sizeof(items)];
	uint8_t *next = expected;

	for (size_t i = 0; i < sizeof(items); i++)
		items[i] = (uint8_t)(i % item_bytes ? rand_r(seed) : rand_r(seed) % KEYS);
	memcpy(expected, items, sizeof(items));
	for (int key = 0; key < KEYS; key++)
		for (size_t i = 0; i < count; i++)
			if (items[i * item_bytes] == key)
				next = mempcpy(next, items + i * item_bytes, item_bytes);
	array_merge_sort(items, count, item_bytes, compare_keys, NULL);
	assert_memory_equal(items, expected, sizeof(items));
}

TEST(equal_items_keep_their_order_at_any_size)
{
	static const size_t sizes[] = { 3, 4, 8, MOST_ITEM_BYTES };
	unsigned seed = 1;

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
		for (size_t count = 0; count <= MOST_ITEMS; count += 1 + count / 8)
			sort_random_items(count, sizes[i], &seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_items_keep_their_order_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
