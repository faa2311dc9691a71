/* A sampled thread's events, read as a trace's, give each stack the time that was gathered for it.
 */
#include "collector/monitor/file/sampled.h"
#include "tests/unit/unit.h"

enum { OUTER = 1, RUNS, WAITS, UNEXPLAINED, FUNCTIONS };

/* What a reader makes of the events, by the innermost function. */
static struct reading {
	uint32_t stack[FUNCTIONS];
	size_t depth;
	uint64_t time_ns;
	uint64_t elapsed_ns[FUNCTIONS], off_ns[FUNCTIONS], ready_ns[FUNCTIONS], stall_ns[FUNCTIONS];
} reading;

static struct session_clock session_clock = { .step_ns = 1 };
static struct recorder file = { .clock = &session_clock };

static void read_event(const struct vsp_event *event)
{
	uint32_t top = reading.stack[reading.depth];
	uint64_t gap_ns = event->time_ns - reading.time_ns;

	assert_true(event->time_ns >= reading.time_ns);
	reading.time_ns = event->time_ns;
	reading.elapsed_ns[top] += gap_ns;
	if (event->kind == VSP_EVENT_RESUME) {
		reading.stack[++reading.depth] = (uint32_t)event->as.value;
	} else if (event->kind == VSP_EVENT_LEAVE) {
		assert_true(reading.depth--);
	} else {
		assert_true(event->as.value <= gap_ns);
		(event->kind == VSP_EVENT_STALL ? reading.stall_ns : reading.off_ns)[top] +=
			event->as.value;
	}
}

/* NOLINTBEGIN(misc-unused-parameters): these stand in for the recorder. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void recorder_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		     size_t count)
{
	for (size_t i = 0; i < count; i++)
		read_event(&events[i]);
}

void recorder_ready(struct recorder *recorder, uint32_t thread, uint64_t time_ns, uint64_t ready_ns)
{
	reading.ready_ns[reading.stack[reading.depth]] += ready_ns;
}

void recorder_escape(struct recorder *recorder, uint32_t thread, uint64_t time_ns,
		     const uint8_t *bytes, size_t size)
{
}

void recorder_flush(struct recorder *recorder, uint32_t thread)
{
}
/* NOLINTEND(misc-unused-parameters) */

static void begin(struct sampled_line *line, uint64_t allowance_ns)
{
	reading = (struct reading){ 0 };
	sampled_init(line, &file, 1, 0);
	frame_list_set(&line->running, (uint32_t[]){ OUTER, RUNS }, 2);
	frame_list_set(&line->waiting, (uint32_t[]){ OUTER, WAITS }, 2);
	line->unexplained = UNEXPLAINED;
	line->allowance_ns = allowance_ns;
	sampled_turn(line, true);
}

static void end(struct sampled_line *line)
{
	sampled_settle(line, false);
	sampled_turn(line, false);
	assert_int_equal(reading.depth, 0);
	sampled_release(line);
}

TEST(each_kind_of_time_goes_to_its_stack_whenever_it_is_settled)
{
	for (uint64_t every = 1; every < 8; every++) {
		struct sampled_line line;

		begin(&line, UINT64_MAX);
		for (uint64_t round = 1; round <= 20; round++) {
			sampled_gather(&line, round * 1000, 400, 200, 100);
			if (round % every == 0)
				sampled_settle(&line, round % 2);
		}
		end(&line);
		assert_int_equal(reading.elapsed_ns[RUNS], 20 * (400 + 200 + 100));
		assert_int_equal(reading.off_ns[RUNS], 20 * 200);
		assert_int_equal(reading.ready_ns[RUNS], 20 * 200);
		assert_int_equal(reading.stall_ns[RUNS], 20 * 100);
		assert_int_equal(reading.elapsed_ns[WAITS], 20 * 300);
		assert_int_equal(reading.off_ns[WAITS], 20 * 300);
		assert_int_equal(reading.elapsed_ns[OUTER] + reading.ready_ns[WAITS], 0);
	}
}

TEST(a_sample_stands_for_no_more_than_its_allowance)
{
	struct sampled_line line;

	begin(&line, 300);
	sampled_gather(&line, 1000, UINT64_MAX, 0, 0);
	end(&line);
	assert_int_equal(reading.elapsed_ns[RUNS], 300);
	assert_int_equal(reading.elapsed_ns[UNEXPLAINED], 700);
}

TEST(a_sample_in_a_counter_makes_its_time_overhead)
{
	struct sampled_line line;

	begin(&line, UINT64_MAX);
	line.is_overhead = true;
	sampled_gather(&line, 1000, 1000, 0, 0);
	end(&line);
	assert_int_equal(reading.stall_ns[RUNS], 1000);
}

TEST(time_while_off_or_in_the_past_goes_to_no_stack)
{
	struct sampled_line line;

	begin(&line, UINT64_MAX);
	sampled_turn(&line, false);
	sampled_gather(&line, 5000, 2000, 0, 0);
	sampled_turn(&line, true);
	sampled_gather(&line, 6000, 1000, 0, 0);
	sampled_gather(&line, 5500, 1000, 1000, 1000);
	end(&line);
	assert_int_equal(reading.elapsed_ns[RUNS], 1000);
	assert_int_equal(reading.elapsed_ns[WAITS], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_time_goes_to_its_stack_whenever_it_is_settled),
		cmocka_unit_test(a_sample_stands_for_no_more_than_its_allowance),
		cmocka_unit_test(a_sample_in_a_counter_makes_its_time_overhead),
		cmocka_unit_test(time_while_off_or_in_the_past_goes_to_no_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
