/* A file that stops at its bound stays within it and says so, wherever the bound falls. */
#include "collector/monitor/file/recorder.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>

enum { DEPTH = 20000, FUNCTIONS = 200, LEAST_BYTES = 380000, STEP_BYTES = 7001, SIZES = 24 };

static uint64_t no_ticks(void)
{
	return 0;
}

static uint32_t next_random(uint32_t *seed)
{
	return (*seed = *seed * 1664525 + 1013904223) >> 16;
}

static void put_event(struct recorder *recorder, enum vsp_event_kind kind, uint32_t *seed)
{
	static uint64_t time_ns;
	const struct vsp_event event = {
		time_ns += next_random(seed) % 100,
		{ kind == VSP_EVENT_ENTER ? 1 + next_random(seed) % FUNCTIONS : 0 },
		kind
	};

	recorder_events(recorder, 1, &event, 1);
}

/* A chunk may open with the whole stack, so sealing one can make the next dearer. */
static void fill_below_a_deep_stack(struct recorder *recorder, uint32_t seed)
{
	recorder_put(recorder, PROCESS, process, .id = 1, .pid = 1);
	recorder_put(recorder, THREAD, thread, .id = 1, .process = 1, .tid = 1);
	for (uint32_t id = 1; id <= FUNCTIONS; id++)
		recorder_put(recorder, FUNCTION, function, .id = id, .name = text_of("f"));
	for (int i = 0; i < DEPTH; i++)
		put_event(recorder, VSP_EVENT_ENTER, &seed);
	while (!recorder->bound.cause && !recorder->failure.status) {
		put_event(recorder, VSP_EVENT_ENTER, &seed);
		put_event(recorder, VSP_EVENT_EXIT, &seed);
	}
}

TEST(there_is_room_left_for_the_notice_below_a_deep_stack)
{
	const struct session_clock clock = { .step_ns = 1, .ticks = no_ticks, .name = "test" };

	for (uint32_t i = 0; i < SIZES; i++) {
		uint64_t size_bytes = LEAST_BYTES + 2 * i * STEP_BYTES;
		FILE *file = tmpfile();
		struct recorder recorder;

		recorder_init(&recorder, dup(fileno(file)), &clock);
		recorder_set_bound(&recorder, size_bytes, false);
		fill_below_a_deep_stack(&recorder, i);
		assert_int_equal(recorder.bound.cause, BOUND_BY_SIZE);
		assert_false(recorder.bound.is_crammed);
		recorder_put(&recorder, THREAD_END, thread_end, .thread = 1,
			     .time_ns = UINT64_C(1) << 40);
		recorder_finish(&recorder);
		assert_int_equal(recorder.failure.status, VSP_OK);
		assert_in_range(recorder.file_bytes, 1, size_bytes);
		recorder_release(&recorder);
		fclose(file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(there_is_room_left_for_the_notice_below_a_deep_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
