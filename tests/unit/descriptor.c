/* Finding a thread's stack in its descriptor, against what the C library says of it. */
#include "collector/protocol/descriptor.h"
#include "tests/unit/unit.h"

#include <pthread.h>

static void *find_both_ways(void *found)
{
	uintptr_t self = (uintptr_t)pthread_self(), *lows = found;
	pthread_attr_t attributes;
	size_t bytes;
	void *low;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &bytes);
	pthread_attr_destroy(&attributes);
	lows[0] = (uintptr_t)low;
	lows[1] = descriptor_stack_low((const uintptr_t *)self, self);
	return NULL;
}

static void a_stack_without_a_guard_is_found_exactly(void **state)
{
	pthread_attr_t attributes;
	pthread_t thread;
	uintptr_t lows[2];

	(void)state;
	pthread_attr_init(&attributes);
	pthread_attr_setguardsize(&attributes, 0);
	assert_int_equal(pthread_create(&thread, &attributes, find_both_ways, lows), 0);
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	assert_int_equal(lows[1], lows[0]);
}

/* Where glibc has them on x86-64. */
static void a_link_to_a_neighbour_and_an_id_are_no_stack(void **state)
{
	const uintptr_t address = 0x7f0000100000,
			words[DESCRIPTOR_WORDS] = { [89] = address - 20000, [90] = 21486 };

	(void)state;
	assert_int_equal(descriptor_stack_low(words, address), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_without_a_guard_is_found_exactly),
		cmocka_unit_test(a_link_to_a_neighbour_and_an_id_are_no_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
