/*
 * The monitor's stack tracking against a model. Seeded random programs call, tail-call, jump,
 * throw, switch fibers and turn collection off. The model simply knows its stacks and what each
 * step should write; the code under test is shown only the probes.
 */
#include "collector/monitor/stacks/nesting.h"
#include "tests/support/stack_rig.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { ROUNDS = 300, STEPS = 600, MAX_DEPTH = 24, STACKS = 4, FIBER_BYTES = 1 << 16 };

struct call {
	char function;
	uint64_t entry; /* where its return address is */
	uint64_t low;	/* its stack pointer */
	bool is_tail_call, has_anchor;
};

struct model_stack {
	struct call calls[MAX_DEPTH];
	int depth;
	uint64_t top;
	bool has_run;
};

struct model {
	struct rig *rig;
	unsigned short seed[3];
	enum call_source source;
	struct model_stack stacks[STACKS], *current; /* the first is the thread's own */
	bool is_on, announces_switches, goes_fast;
	FILE *expected;
	/* Cells wait here, so that the fast loop meets many at once. */
	uint64_t cells[4 * STEPS], stack_base;
	size_t count, taken_fast;
};

static int below(struct model *model, int limit)
{
	return (int)(nrand48(model->seed) % limit);
}

static void drain(struct model *model)
{
	struct rig *rig = model->rig;

	for (size_t at = 0, fast; at < model->count; at += fast ? fast : 1) {
		fast = model->goes_fast && nesting_is_possible(rig->threads, &rig->clock) ?
			       nesting_take(rig->threads,
					    (struct cell_span){ model->cells + at,
								model->count - at, 0,
								model->stack_base },
					    &rig->clock) :
			       0;
		if (!fast)
			rig_take(rig, 0, model->cells[at], model->stack_base);
		model->taken_fast += fast;
	}
	model->count = 0;
}

static void put(struct model *model, enum cell_kind kind, uint32_t id, uint64_t address)
{
	if (rig_stack_base(address) != model->stack_base)
		drain(model);
	model->stack_base = rig_stack_base(address);
	model->cells[model->count++] = rig_cell(model->rig, kind, id, address);
}

static void expect(struct model *model, int sign)
{
	if (model->is_on)
		fprintf(model->expected, "%c%ju", sign, (uintmax_t)model->rig->now_ns);
}

static void expect_all(struct model *model, bool resumed)
{
	for (int i = 0; i < model->current->depth; i++)
		expect(model, resumed ? model->current->calls[i].function - 'a' + 'A' : ']');
}

static struct call *top_call(const struct model *model)
{
	return &model->current->calls[model->current->depth - 1];
}

static void put_entry(struct model *model, bool is_tail_call)
{
	struct model_stack *stack = model->current;
	struct call call = { (char)('a' + below(model, RIG_FUNCTIONS)), stack->top - 8, 0,
			     is_tail_call };

	if (stack->depth)
		call.entry = is_tail_call ? top_call(model)->entry : top_call(model)->low - 8;
	call.low = call.entry - 8 - UINT64_C(16) * below(model, 30);
	stack->calls[stack->depth++] = call;
	put(model, is_tail_call ? CELL_TAIL : CELL_ENTER, rig_id(model->source, call.function),
	    model->source == SOURCE_BINARY ? call.entry : call.low);
}

static void enter(struct model *model)
{
	bool is_tail_call =
		model->source == SOURCE_BINARY && model->current->depth > 1 && !below(model, 4);

	if (model->current->depth == MAX_DEPTH)
		return;
	if (is_tail_call)
		top_call(model)->has_anchor = false;
	put_entry(model, is_tail_call);
	expect(model, top_call(model)->function);
}

static void end_above(struct model *model, int depth)
{
	for (; model->current->depth > depth; model->current->depth--)
		expect(model, ')');
}

static void leave(struct model *model)
{
	const struct call *call = top_call(model);

	if (model->current->depth == 1)
		return;
	if (model->source == SOURCE_BINARY)
		put(model, CELL_EXIT, HIDDEN_RETURN, call->entry);
	else
		put(model, CELL_EXIT, rig_id(SOURCE_HOOKS, call->function), call->low);
	while (call->is_tail_call)
		call--;
	end_above(model, (int)(call - model->current->calls));
}

static void set_anchor(struct model *model)
{
	top_call(model)->has_anchor = true;
	put(model, CELL_ENTER, HIDDEN_ANCHOR, top_call(model)->low);
}

/* A function that has made a tail call has no frame left to land in. */
static void jump_or_throw(struct model *model)
{
	int depth = 1 + below(model, model->current->depth);
	const struct call *call = &model->current->calls[depth - 1];

	if (depth < model->current->depth && call[1].is_tail_call)
		return;
	put(model, CELL_ENTER, call->has_anchor ? HIDDEN_JUMP : HIDDEN_CATCH, call->low);
	end_above(model, depth);
}

static uint64_t context_of(const struct model *model, const struct model_stack *stack)
{
	return 0x1000 * (uint64_t)(1 + stack - model->stacks);
}

static void announce_switch(struct model *model, const struct model_stack *to)
{
	struct thread_stacks *stacks = model->rig->threads;

	set_anchor(model);
	drain(model);
	stacks->current->context = context_of(model, model->current);
	stacks->next_context = context_of(model, to);
	stacks->next_low = to->top - FIBER_BYTES;
	put(model, CELL_ENTER, to->has_run ? HIDDEN_SWITCH : HIDDEN_SWITCH_NEW,
	    to->has_run ? to->calls[to->depth - 1].low : to->top);
}

/* A hand-written switch shows only as the next call, which is on another stack. */
static void switch_fiber(struct model *model)
{
	struct model_stack *from = model->current, *to = &model->stacks[below(model, STACKS)];

	if (to == from || to->depth == MAX_DEPTH)
		return;
	if (model->announces_switches)
		announce_switch(model, to);
	else
		model->rig->now_ns++;
	expect_all(model, false);
	model->current = to;
	to->has_run = true;
	expect_all(model, true);
	model->rig->now_ns -= !model->announces_switches;
	enter(model);
}

static void turn(struct model *model)
{
	drain(model);
	expect_all(model, false);
	model->is_on = !model->is_on;
	expect_all(model, true);
	stacks_turn(model->rig->threads, model->is_on, model->rig->now_ns);
}

static void check_frames(struct model *model)
{
	char frames[MAX_DEPTH + 1] = { 0 };

	for (int i = 0; i < model->current->depth; i++)
		frames[i] = model->current->calls[i].function;
	drain(model);
	assert_string_equal(rig_frames(model->rig, 0), frames);
}

static void step(struct model *model)
{
	static void (*const rare[])(struct model *) = { set_anchor, jump_or_throw, switch_fiber,
							turn, check_frames };
	size_t choice = below(model, 40);

	if (choice < COUNT_OF(rare))
		rare[choice](model);
	else
		(choice % 2 ? enter : leave)(model);
}

/* Returns how many cells the fast loop took. */
static size_t run_program(int round, enum call_source source, bool goes_fast)
{
	struct model *model = must_calloc(1, sizeof(*model));
	char *expected = NULL, *events;
	size_t taken_fast;

	*model = (struct model){ .rig = rig_new(),
				 .seed = { (unsigned short)round, 1, 2 },
				 .source = source,
				 .current = model->stacks,
				 .is_on = true,
				 .announces_switches = round % 2,
				 .goes_fast = goes_fast,
				 .expected = must_open_text(&expected) };
	for (int i = 0; i < STACKS; i++)
		model->stacks[i].top =
			i ? UINT64_C(0x5000000000) + UINT64_C(2) * i * FIBER_BYTES : rig_stack(0);
	model->current->has_run = true;
	enter(model);
	for (int i = 0; i < STEPS; i++)
		step(model);
	check_frames(model);
	expect_all(model, false);
	fclose(model->expected);

	events = rig_finish(model->rig, 0, true);
	if (strcmp(events, expected) != 0)
		fail_msg("round %d wrote\n%s\nand not\n%s", round, events, expected);
	taken_fast = model->taken_fast;
	free(events);
	free(expected);
	free(model);
	return taken_fast;
}

static void run_programs(enum call_source source, bool goes_fast)
{
	const char *times = getenv("VSPERF_TEST_ROUNDS");
	int rounds = ROUNDS * (times ? (int)strtol(times, NULL, 10) : 1);
	size_t taken_fast = 0;

	for (int round = 0; round < rounds; round++)
		taken_fast += run_program(round, source, goes_fast);
	assert_int_equal(taken_fast > (size_t)rounds * STEPS / 2, goes_fast);
}

TEST(binary_probes_give_the_models_events)
{
	run_programs(SOURCE_BINARY, false);
}

TEST(hooks_give_the_models_events)
{
	run_programs(SOURCE_HOOKS, false);
}

TEST(the_fast_loop_gives_them_too)
{
	run_programs(SOURCE_BINARY, true);
	run_programs(SOURCE_HOOKS, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(binary_probes_give_the_models_events),
		cmocka_unit_test(hooks_give_the_models_events),
		cmocka_unit_test(the_fast_loop_gives_them_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
