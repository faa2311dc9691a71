/* The monitor's stack tracking, one situation at a time. Addresses count down from a stack's top.
 */
#include "collector/monitor/stacks/fibers.h"
#include "collector/monitor/stacks/frames.h"
#include "tests/support/stack_rig.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define FIBER_TOP UINT64_C(0x5000080000)

static struct rig *rig;

static int set_up(void **state)
{
	(void)state;
	rig = rig_new();
	return 0;
}

static void expect_events(int thread, const char *expected)
{
	char *events = rig_finish(rig, thread, false);

	assert_string_equal(events, expected);
	free(events);
}

static void at(enum cell_kind kind, uint32_t id, uint64_t below)
{
	rig_probe(rig, 0, kind, id, rig_stack(0) - below);
}

static void call(char function, uint64_t below)
{
	at(CELL_ENTER, rig_id(SOURCE_BINARY, function), below);
}

static void come_back(uint64_t below)
{
	at(CELL_EXIT, HIDDEN_RETURN, below);
}

TEST(one_return_ends_a_chain_of_tail_calls)
{
	call('a', 8);
	call('b', 64);
	at(CELL_TAIL, rig_id(SOURCE_BINARY, 'c'), 64);
	come_back(64);
	call('d', 64);
	expect_events(0, "abc))d]]");
}

TEST(an_endless_chain_of_tail_calls_keeps_its_depth)
{
	call('a', 8);
	for (int i = 0; i < 1000; i++)
		at(CELL_TAIL, rig_id(SOURCE_BINARY, 'b'), 8);
	assert_int_equal(strlen(rig_frames(rig, 0)), 1 + MAX_TAIL_CALLS);
	assert_int_equal(rig->recorder.calls, 1001);
	come_back(8);
	assert_string_equal(rig_frames(rig, 0), "");
	free(rig_finish(rig, 0, false));
}

TEST(a_function_that_goes_on_into_its_part_makes_no_call)
{
	call('a', 8);
	at(CELL_TAIL, rig_id(RIG_PART, 'a'), 8);
	call('b', 64);
	at(CELL_ENTER, rig_id(RIG_PART, 'a'), 128);
	expect_events(0, "aba]]]");
}

TEST(a_jump_ends_the_functions_inlined_after_its_anchor)
{
	at(CELL_ENTER, rig_id(SOURCE_HOOKS, 'a'), 64);
	at(CELL_ENTER, HIDDEN_ANCHOR, 64);
	at(CELL_ENTER, rig_id(SOURCE_HOOKS, 'b'), 64);
	at(CELL_ENTER, rig_id(SOURCE_HOOKS, 'c'), 128);
	at(CELL_ENTER, HIDDEN_JUMP, 64);
	assert_int_equal(rig->threads[0].unwound, 2);
	expect_events(0, "abc))]");
}

TEST(a_call_above_open_frames_shows_a_jump_that_was_not_announced)
{
	call('a', 8);
	call('b', 64);
	call('c', 128);
	call('d', 64);
	expect_events(0, "abc))d]]");
}

TEST(a_handler_on_a_higher_signal_stack_is_a_child_of_what_it_interrupts)
{
	rig->threads[0].signal = (struct message_range){ rig_stack(2), rig_stack(2) + 8192 };
	call('a', 8);
	rig_probe(rig, 0, CELL_ENTER, rig_id(SOURCE_BINARY, 'h'), rig_stack(2) + 4096);
	assert_string_equal(rig_frames(rig, 0), "ah");
	at(CELL_ENTER, HIDDEN_JUMP, 32);
	expect_events(0, "ah)]");
}

TEST(a_token_outlives_the_native_call_that_entered_it)
{
	call('a', 8);
	call('b', 64);
	at(CELL_ENTER, rig_id(SOURCE_TOKENS, 't'), 96);
	come_back(64);
	at(CELL_EXIT, rig_id(SOURCE_TOKENS, 't'), 96);
	expect_events(0, "abt])T)]");
}

TEST(a_return_that_matches_no_frame_is_counted_and_closes_nothing)
{
	call('a', 8);
	come_back(64);
	assert_int_equal(rig->threads[0].unmatched, 1);
	expect_events(0, "a]");
}

TEST(calls_made_while_off_are_resumed_and_not_counted)
{
	call('a', 8);
	stacks_turn(&rig->threads[0], false, rig->now_ns);
	call('b', 64);
	stacks_turn(&rig->threads[0], true, rig->now_ns);
	come_back(64);
	expect_events(0, "a]AB)]");
}

TEST(a_fiber_takes_its_frames_to_another_thread)
{
	call('a', 8);
	rig_probe(rig, 0, CELL_ENTER, rig_id(SOURCE_BINARY, 'f'), FIBER_TOP);
	rig_probe(rig, 1, CELL_ENTER, rig_id(SOURCE_BINARY, 'g'), FIBER_TOP - 64);
	assert_string_equal(rig_frames(rig, 0), "");
	call('b', 64);
	assert_string_equal(rig_frames(rig, 0), "ab");
	expect_events(1, "Fg]]");
}

TEST(a_forked_child_goes_on_with_a_copy_of_the_stack)
{
	struct fibers child = { 0 };

	call('a', 8);
	call('b', 64);
	fibers_copy(&child, &rig->threads[0]);
	come_back(64);
	rig->threads[1].context.fibers = &child;
	fibers_inherit(&rig->threads[1]);
	assert_string_equal(rig_frames(rig, 0), "a");
	assert_string_equal(rig_frames(rig, 1), "ab");
	rig->threads[1].is_on = false;
	expect_events(0, "ab)]");
	fibers_release(&child);
}

TEST(the_frame_of_a_silenced_hook_is_dropped_from_the_middle)
{
	for (int i = 0; i < 3; i++)
		at(CELL_ENTER, rig_id(SOURCE_HOOKS, (char)('a' + i)), 64 + 64 * i);
	rig->ids.hook_ids[rig_id(SOURCE_HOOKS, 'b')] = FUNCTION_EXCLUDED;
	stacks_forget_excluded(&rig->threads[0]);
	expect_events(0, "abc]]C]]");
}

TEST(an_id_that_is_no_hidden_probe_is_refused)
{
	assert_false(frames_hidden(&rig->threads[0], &(struct probe){ .id = FIRST_FUNCTION - 1 }));
	expect_events(0, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(one_return_ends_a_chain_of_tail_calls, set_up),
		cmocka_unit_test_setup(an_endless_chain_of_tail_calls_keeps_its_depth, set_up),
		cmocka_unit_test_setup(a_function_that_goes_on_into_its_part_makes_no_call, set_up),
		cmocka_unit_test_setup(a_jump_ends_the_functions_inlined_after_its_anchor, set_up),
		cmocka_unit_test_setup(a_call_above_open_frames_shows_a_jump_that_was_not_announced,
				       set_up),
		cmocka_unit_test_setup(
			a_handler_on_a_higher_signal_stack_is_a_child_of_what_it_interrupts,
			set_up),
		cmocka_unit_test_setup(a_token_outlives_the_native_call_that_entered_it, set_up),
		cmocka_unit_test_setup(a_return_that_matches_no_frame_is_counted_and_closes_nothing,
				       set_up),
		cmocka_unit_test_setup(calls_made_while_off_are_resumed_and_not_counted, set_up),
		cmocka_unit_test_setup(a_fiber_takes_its_frames_to_another_thread, set_up),
		cmocka_unit_test_setup(a_forked_child_goes_on_with_a_copy_of_the_stack, set_up),
		cmocka_unit_test_setup(the_frame_of_a_silenced_hook_is_dropped_from_the_middle,
				       set_up),
		cmocka_unit_test_setup(an_id_that_is_no_hidden_probe_is_refused, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
