/* Flame charts of a long trace whose every call is known by arithmetic. */
#include "report/profile/chart.h"
#include "common/program.h"
#include "report/profile/thread_chunks.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * Below some levels of main, round n has outer from 10 to 70 ns after 100 n. Within that is inner,
 * which is a system's function, from 20 to 50, with 15 ns off the CPU.
 */
enum { ROUND_NS = 100, COLUMNS = 50, INNER_PS = 1000, OUTER_PS = 2000 };
enum { MAIN = 1, OUTER, INNER };

static struct {
	struct trace *trace;
	int fd;
	char path[32];
	uint64_t reports; /* one for each chunk that is read */
} run;

static void put(struct vsp_writer *writer, struct vsp_record record)
{
	assert_int_equal(vsp_writer_record(writer, &record, NULL), VSP_OK);
}

static struct vsp_text text_of(const char *text)
{
	return (struct vsp_text){ text, strlen(text) };
}

static void put_definitions(struct vsp_writer *writer)
{
	static const char *const names[] = { "", "main", "outer", "inner" };

	put(writer,
	    (struct vsp_record){ VSP_RECORD_CALIBRATION,
				 .as.calibration = { 0, VSP_SOURCE_HOOKS, INNER_PS, OUTER_PS } });
	put(writer, (struct vsp_record){ VSP_RECORD_PROCESS, .as.process = { 1 } });
	put(writer, (struct vsp_record){ VSP_RECORD_THREAD, .as.thread = { 1, 0, 1 } });
	put(writer,
	    (struct vsp_record){ VSP_RECORD_MODULE, .as.module = { 1, text_of("/opt/app") } });
	put(writer, (struct vsp_record){ VSP_RECORD_MODULE,
					 .as.module = { 2, text_of("/usr/lib/libc.so.6") } });
	for (uint64_t id = MAIN; id <= INNER; id++)
		put(writer,
		    (struct vsp_record){ VSP_RECORD_FUNCTION,
					 .as.function = { id, 1 + (id == INNER), id,
							  VSP_SOURCE_HOOKS, text_of(names[id]) } });
}

static void put_event(struct vsp_writer *writer, uint64_t time_ns, uint32_t kind, uint64_t value)
{
	if (vsp_writer_events(writer, 1, &(struct vsp_event){ time_ns, { value }, kind }, 1, NULL))
		fail();
}

/* A chunk ends after every so many rounds, in the middle of a call. */
static void open_run(uint64_t rounds, uint32_t mains, uint64_t chunk_rounds)
{
	static const char *const paths[] = { run.path };
	struct vsp_writer *writer;
	struct fault failure;

	run.fd = memfd_create("chart", 0);
	snprintf(run.path, sizeof(run.path), "/proc/self/fd/%d", run.fd);
	assert_int_equal(vsp_writer_new(&writer, run.fd, &(struct vsp_header){ 0 }, NULL), VSP_OK);
	vsp_writer_set(writer, VSP_WRITER_HURRY, 1);
	put_definitions(writer);
	for (uint32_t i = 0; i < mains; i++)
		put_event(writer, 0, VSP_EVENT_ENTER, MAIN);
	for (uint64_t ns = 0; ns < rounds * ROUND_NS; ns += ROUND_NS) {
		put_event(writer, ns + 10, VSP_EVENT_ENTER, OUTER);
		put_event(writer, ns + 20, VSP_EVENT_ENTER, INNER);
		if (ns / ROUND_NS % chunk_rounds == 0)
			assert_int_equal(vsp_writer_flush(writer, 1, NULL), VSP_OK);
		put_event(writer, ns + 50, VSP_EVENT_OFF_CPU, 15);
		put_event(writer, ns + 50, VSP_EVENT_EXIT, 0);
		put_event(writer, ns + 70, VSP_EVENT_EXIT, 0);
	}
	for (uint32_t i = 0; i < mains; i++)
		put_event(writer, rounds * ROUND_NS, VSP_EVENT_EXIT, 0);
	assert_int_equal(vsp_writer_finish(writer, 0, NULL), VSP_OK);
	vsp_writer_free(writer);
	assert_int_equal(trace_open(&run.trace, &(struct trace_source){ { paths, 1 } }, &failure),
			 VSP_OK);
}

static void close_run(void)
{
	trace_close(run.trace);
	close(run.fd);
}

static bool count_report(void *goes_on, uint64_t done, uint64_t total)
{
	(void)done;
	(void)total;
	run.reports++;
	return goes_on;
}

static const struct progress counting = { count_report, &run }, cancelling = { count_report };

static const char *name_of(const struct chart_call *call)
{
	return call ? run.trace->functions.items[call->function].name : "";
}

/* inner pays for one of its probes, and outer for one of its own and both of inner's. */
static void check_call(const struct chart_call *call, uint64_t instant_ns, bool is_inner)
{
	uint64_t from_ns = is_inner ? 20 : 10, to_ns = is_inner ? 50 : 70,
		 ns = instant_ns % ROUND_NS;

	assert_string_equal(name_of(call), ns < from_ns || ns >= to_ns ? "" :
					   is_inner		       ? "inner" :
									 "outer");
	if (!call || !call->has_start || !call->has_end || call->is_skimmed)
		return;
	assert_int_equal(call->start_ns, instant_ns - ns + from_ns);
	assert_int_equal(call->elapsed_ns, is_inner ? 30 - 1 : 60 - 4);
	assert_int_equal(call->application_ns, call->elapsed_ns - 15);
	assert_int_equal(call->calls_below, !is_inner);
}

/* Returns how many chunks were read. The frame's first level is the innermost main's. */
static uint64_t check_chart(uint64_t start_ns, uint64_t end_ns, uint64_t pin_ns, uint32_t level)
{
	struct chart_frame frame = { start_ns, end_ns, pin_ns, 0, COLUMNS, level, 3 };
	struct fault failure;
	struct chart chart;

	run.reports = 0;
	assert_int_equal(chart_read(&chart, run.trace, frame, counting, &failure), VSP_OK);
	for (size_t column = 0; column < COLUMNS; column++) {
		assert_ptr_equal(chart_call_at(&chart, level, column), chart.calls.items);
		check_call(chart_call_at(&chart, level + 1, column),
			   chart_instant_ns(&frame, column), false);
		check_call(chart_call_at(&chart, level + 2, column),
			   chart_instant_ns(&frame, column), true);
	}
	assert_string_equal(name_of(chart.calls.items), "main");
	assert_true(chart.calls.count <= 1 + 2 * COLUMNS);
	assert_int_equal(chart.pin_level, pin_ns % ROUND_NS == 10 ? level + 1 :
					  pin_ns % ROUND_NS == 20 ? level + 2 :
								    NO_INDEX);
	chart_release(&chart);
	return run.reports;
}

TEST(a_long_run_is_read_only_where_the_screen_needs_it)
{
	const uint64_t rounds = 900000, end_ns = rounds * ROUND_NS;

	open_run(rounds, 1, 1000);
	assert_true(run.trace->chunks.count > 900);
	assert_true(check_chart(1, end_ns - 777, 5000020, 0) <= COLUMNS + 1);
	assert_int_equal(check_chart(end_ns / 2 + 500, end_ns / 2 + 900, end_ns / 2 + 610, 0), 1);
	assert_int_equal(check_chart(end_ns / 2, end_ns / 2 + 300, end_ns / 2 + 20, 0), 2);
	close_run();
}

/* So deep a stack is not listed in every chunk. */
TEST(chunks_that_depend_on_others_are_read_from_their_key)
{
	open_run(20000, 1500, 100);
	for (uint64_t start_ns = 3; start_ns < 1900000; start_ns += 171717)
		check_chart(start_ns, start_ns + 7919, start_ns + 40, 1499);
	close_run();
}

TEST(one_call_is_followed_to_its_ends)
{
	struct chart_frame frame = { .pin_ns = 500030, .raw = true };
	struct fault failure;
	struct chart chart;

	open_run(10000, 1, 100);
	assert_int_equal(chart_read_call(&chart, run.trace, frame, counting, &failure), VSP_OK);
	assert_int_equal(chart.calls.items->elapsed_ns, 10000 * ROUND_NS);
	assert_int_equal(chart.calls.items->application_ns, 10000 * (ROUND_NS - 15));
	assert_int_equal(chart.calls.items->calls_below, 20000);
	chart_release(&chart);
	assert_int_equal(chart_read_call(&chart, run.trace, frame, cancelling, &failure), VSP_END);
	chart_release(&chart);

	frame = (struct chart_frame){ .pin_ns = 500030, .first_level = 1 };
	run.reports = 0;
	assert_int_equal(chart_read_call(&chart, run.trace, frame, counting, &failure), VSP_OK);
	assert_true(chart.calls.items->has_start && chart.calls.items->has_end && run.reports <= 3);
	check_call(chart.calls.items, frame.pin_ns, false);
	chart_release(&chart);

	frame = (struct chart_frame){ .pin_ns = 500030, .first_level = 2, .just_my_code = true };
	assert_int_equal(chart_read_call(&chart, run.trace, frame, counting, &failure), VSP_OK);
	assert_int_equal(chart.calls.count, 0);
	chart_release(&chart);
	close_run();
}

TEST(an_entry_is_found_in_either_direction)
{
	bool wanted[INNER + 1];
	struct entry_search search = { wanted, 0, 50021, 70020 };
	struct fault failure;

	open_run(1000, 1, 100);
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		wanted[i] = !strcmp(run.trace->functions.items[i].name, "inner");
	assert_int_equal(entry_search_run(&search, run.trace, counting, &failure), VSP_OK);
	assert_int_equal(search.time_ns, 50120);
	search.backwards = true;
	assert_int_equal(entry_search_run(&search, run.trace, counting, &failure), VSP_OK);
	assert_int_equal(search.time_ns, 69920);
	assert_int_equal(entry_search_run(&search, run.trace, cancelling, &failure), VSP_END);
	search.end_ns = 50120;
	assert_int_equal(entry_search_run(&search, run.trace, counting, &failure), VSP_OK);
	assert_int_equal(search.function, NO_INDEX);
	close_run();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_run_is_read_only_where_the_screen_needs_it),
		cmocka_unit_test(chunks_that_depend_on_others_are_read_from_their_key),
		cmocka_unit_test(one_call_is_followed_to_its_ends),
		cmocka_unit_test(an_entry_is_found_in_either_direction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
