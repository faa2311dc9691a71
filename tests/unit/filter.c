/*
 * The judging of seccomp filters, against a model that runs a filter on actual arguments. Seeded
 * random filters test only a few small values, so the model can try every case.
 */
#include "collector/runtime/core/filter.h"
#include "tests/unit/unit.h"

#include <linux/seccomp.h>
#include <stdlib.h>

enum { ROUNDS = 400, STEPS = 14, ENDINGS = 4, VALUES = 8 };
enum { PASSES = 1, FAILS = 2, HARMS = 4 };

static const uint32_t actions[ENDINGS] = { SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO | 1,
					   SECCOMP_RET_TRAP, SECCOMP_RET_KILL_PROCESS };

static uint32_t pick(unsigned short *seed, uint32_t limit)
{
	return (uint32_t)nrand48(seed) % limit;
}

static void make_filter(struct sock_filter *code, unsigned short *seed, bool reads_arguments)
{
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };

	for (uint32_t at = 0; at < STEPS; at++) {
		uint32_t kind = at ? pick(seed, 8) : 0, room = STEPS + ENDINGS - at - 1;
		uint32_t field = kind && reads_arguments ? offsetof(struct seccomp_data, args) : 0;

		if (kind < 2)
			code[at] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, field);
		else if (kind == 2)
			code[at] =
				(struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND, pick(seed, VALUES));
		else if (kind == 3)
			code[at] = (struct sock_filter)BPF_STMT(BPF_JMP, pick(seed, room));
		else
			code[at] = (struct sock_filter)BPF_JUMP(
				BPF_JMP | tests[kind - 4], pick(seed, VALUES),
				(uint8_t)pick(seed, room), (uint8_t)pick(seed, room));
	}
	for (uint32_t i = 0; i < ENDINGS; i++)
		code[STEPS + i] = (struct sock_filter)BPF_STMT(BPF_RET, actions[i]);
}

static int outcome(const struct sock_filter *step, uint32_t number, uint32_t argument)
{
	for (uint32_t value = 0; step->code != BPF_RET; step++) {
		uint32_t test = BPF_OP(step->code);

		if (BPF_CLASS(step->code) == BPF_LD)
			value = step->k ? argument : number;
		else if (BPF_CLASS(step->code) == BPF_ALU)
			value &= step->k;
		else if (test == BPF_JA)
			step += step->k;
		else
			step += (test == BPF_JEQ ? value == step->k :
				 test == BPF_JGT ? value > step->k :
				 test == BPF_JGE ? value >= step->k :
						   (value & step->k) != 0) ?
					step->jt :
					step->jf;
	}
	return step->k == actions[0] ? PASSES : step->k == actions[1] ? FAILS : HARMS;
}

static void judge_filters(bool reads_arguments)
{
	uint32_t allowed = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct sock_filter code[STEPS + ENDINGS];
		uint64_t forbidden[GUARDED_CALLS / 64] = { 0 };

		make_filter(
			code,
			(unsigned short[]){ (unsigned short)round, (unsigned short)(round * 7), 3 },
			reads_arguments);
		vsperf_filter_judge(&(struct sock_fprog){ STEPS + ENDINGS, code }, forbidden);
		for (uint32_t number = 0; number < GUARDED_CALLS;
		     number += number < VALUES ? 1 : 63) {
			bool is_allowed = !(forbidden[number / 64] >> number % 64 & 1);
			int outcomes = 0;

			for (uint32_t argument = 0; argument <= VALUES; argument++)
				outcomes |= outcome(code, number, argument);
			assert_false(is_allowed && outcomes & HARMS);
			assert_true(reads_arguments || is_allowed == (outcomes == PASSES));
			allowed += is_allowed;
		}
	}
	assert_true(allowed > ROUNDS);
}

TEST(a_filter_on_numbers_alone_is_judged_exactly)
{
	judge_filters(false);
}

TEST(no_argument_can_make_an_allowed_call_do_harm)
{
	judge_filters(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_filter_on_numbers_alone_is_judged_exactly),
		cmocka_unit_test(no_argument_can_make_an_allowed_call_do_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
