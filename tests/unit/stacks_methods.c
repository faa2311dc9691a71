/* The monitor's stack tracking of managed methods. Addresses count down from a stack's top. */
#include "collector/monitor/stacks/nesting.h"
#include "tests/support/stack_rig.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { ROUNDS = 300, STEPS = 500, MOST_DEPTH = 30, FRAME_BYTES = 64 };

/* i is an iterator, whose body has the id of j. x and y are async, with the bodies w and v. */
static struct rig *rig_with_bodies(enum call_source source)
{
	struct rig *rig = rig_new();
	uint32_t *methods = rig->ids.method_ids;

	for (const char *starter = "ixy"; *starter; starter++)
		methods[rig_id(source, *starter)] |= METHOD_SUSPENDS;
	methods[rig_id(source, 'j')] = methods[rig_id(source, 'i')] | METHOD_RESUMES;
	methods[rig_id(source, 'w')] = methods[rig_id(source, 'x')] | METHOD_BITS;
	methods[rig_id(source, 'v')] = methods[rig_id(source, 'y')] | METHOD_BITS;
	return rig;
}

/* A letter enters a method, its capital resumes it, and ")" ends the innermost. */
static void expect_events(enum call_source source, const char *script, const char *expected)
{
	struct rig *rig = rig_with_bodies(source);
	char open[MOST_DEPTH], *events;
	size_t depth = 0;

	for (const char *step = script; *step; step++) {
		if (*step != ')')
			open[depth++] = (char)(*step | ('a' - 'A'));
		rig_probe(rig, 0,
			  *step == ')' ? CELL_EXIT :
			  *step < 'a'  ? CELL_RESUME :
					 CELL_ENTER,
			  rig_id(source, open[depth - 1]), rig_stack(0) - depth * FRAME_BYTES);
		depth -= *step == ')';
	}
	assert_int_equal(rig->threads[0].unmatched + rig->threads[0].unwound, 0);
	events = rig_finish(rig, 0, false);
	assert_string_equal(events, expected);
	free(events);
}

TEST(a_generator_is_called_once_and_never_seen_whole)
{
	expect_events(SOURCE_PYTHON, "aib))Ib)))", "aib)]Ib)])");
}

TEST(an_iterators_body_goes_on_with_its_starters_call)
{
	expect_events(SOURCE_DOTNET, "ai)jb)j)))", "ai]Ib)I]])");
}

TEST(an_async_body_has_no_frame_beside_its_starters)
{
	expect_events(SOURCE_MONO, "axwb))))", "axb)])");
}

TEST(an_async_method_steps_aside_for_the_one_that_awaited_it)
{
	expect_events(SOURCE_DOTNET, "wvb))c))", "X]Yb)]Xc)]");
}

TEST(one_that_is_still_under_its_starter_is_a_true_caller)
{
	expect_events(SOURCE_DOTNET, "xwv)))", "xY]]");
}

TEST(a_call_at_an_open_frames_address_shows_a_throw_that_was_not_announced)
{
	struct rig *rig = rig_new();

	rig_probe(rig, 0, CELL_ENTER, rig_id(SOURCE_DOTNET, 'a'), rig_stack(0) - 64);
	rig_probe(rig, 0, CELL_ENTER, rig_id(SOURCE_DOTNET, 'b'), rig_stack(0) - 128);
	rig_probe(rig, 0, CELL_ENTER, rig_id(SOURCE_DOTNET, 'c'), rig_stack(0) - 128);
	assert_string_equal(rig_frames(rig, 0), "ac");
	free(rig_finish(rig, 0, false));
}

/* Calls that mostly nest, with lost exits, strays, native calls and a second runtime. */
static void make_cells(struct rig *rig, enum call_source source, unsigned short *seed,
		       uint64_t *cells)
{
	uint32_t open[MOST_DEPTH + 1] = { rig_id(source, 'a') };
	size_t depth = 0;

	for (int i = 0; i < STEPS; i++) {
		long choice = nrand48(seed) % 100;
		bool enters = !depth || (choice % 2 && depth < MOST_DEPTH);
		enum call_source other = choice == 1 ? SOURCE_HOOKS :
					 choice == 3 ? SOURCE_MONO :
						       source;

		if (enters)
			open[++depth] = rig_id(other, "abcabcabiijjxywv"[nrand48(seed) % 16]);
		depth -= choice == 0 && depth > 1;
		cells[i] = rig_cell(rig,
				    !enters			   ? CELL_EXIT :
				    choice > 80 && other == source ? CELL_RESUME :
								     CELL_ENTER,
				    open[choice == 2 && !enters ? 0 : depth],
				    rig_stack(0) - depth * FRAME_BYTES);
		depth -= !enters;
	}
}

static char *take_cells(int round, size_t *taken_fast)
{
	enum call_source source = round % 2 ? SOURCE_DOTNET : SOURCE_PYTHON;
	struct rig *rig = rig_with_bodies(source);
	uint64_t cells[STEPS], base = rig_stack_base(rig_stack(0));

	make_cells(rig, source, (unsigned short[]){ (unsigned short)round, 3, 4 }, cells);
	for (size_t at = 0, fast; at < STEPS; at += fast ? fast : 1) {
		fast = taken_fast && nesting_is_possible(rig->threads, &rig->clock) ?
			       nesting_take(rig->threads,
					    (struct cell_span){ cells + at, STEPS - at, 0, base },
					    &rig->clock) :
			       0;
		if (fast)
			*taken_fast += fast;
		else
			rig_take(rig, 0, cells[at], base);
	}
	return rig_finish(rig, 0, true);
}

TEST(the_fast_loop_gives_what_the_general_way_does)
{
	size_t taken_fast = 0;

	for (int round = 0; round < ROUNDS; round++) {
		char *general = take_cells(round, NULL), *fast = take_cells(round, &taken_fast);

		if (strcmp(general, fast) != 0)
			fail_msg("round %d wrote\n%s\nand not\n%s", round, fast, general);
		free(general);
		free(fast);
	}
	assert_true(taken_fast > ROUNDS * STEPS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_generator_is_called_once_and_never_seen_whole),
		cmocka_unit_test(an_iterators_body_goes_on_with_its_starters_call),
		cmocka_unit_test(an_async_body_has_no_frame_beside_its_starters),
		cmocka_unit_test(an_async_method_steps_aside_for_the_one_that_awaited_it),
		cmocka_unit_test(one_that_is_still_under_its_starter_is_a_true_caller),
		cmocka_unit_test(
			a_call_at_an_open_frames_address_shows_a_throw_that_was_not_announced),
		cmocka_unit_test(the_fast_loop_gives_what_the_general_way_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
