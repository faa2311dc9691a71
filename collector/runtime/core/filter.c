/*
 * Follows every path that a system call can take through a filter. Only the call's number and the
 * CPU are known, so a test of anything else goes both ways. Filters only jump forwards.
 */
#include "collector/runtime/core/filter.h"

#include "collector/runtime/core/memory.h"

#include <linux/seccomp.h>

/* The accumulator as an instruction finds it. */
struct value {
	enum { UNREACHED, KNOWN, UNKNOWN } state;
	uint32_t word;
};

struct walk {
	const struct sock_fprog *filter;
	struct value *before; /* by instruction */
	uint32_t number;
	bool may_pass, may_harm;
};

static void reach(struct walk *walk, uint64_t at, struct value value)
{
	if (at >= walk->filter->len)
		walk->may_harm = true;
	else if (walk->before[at].state == UNREACHED)
		walk->before[at] = value;
	else if (value.state == UNKNOWN || value.word != walk->before[at].word)
		walk->before[at].state = UNKNOWN;
}

static struct value execute(const struct walk *walk, const struct sock_filter *step,
			    struct value value)
{
	bool loads = step->code == (BPF_LD | BPF_W | BPF_ABS);

	if (loads && step->k == offsetof(struct seccomp_data, nr))
		return (struct value){ KNOWN, walk->number };
	if (loads && step->k == offsetof(struct seccomp_data, arch) && MACHINE_AUDIT_ARCH != 0)
		return (struct value){ KNOWN, MACHINE_AUDIT_ARCH };
	/* Services often allow Unix sockets alone, which are all that the runtime makes. */
	if (loads && walk->number == SYS_socket &&
	    (step->k & ~4U) == offsetof(struct seccomp_data, args))
		return (struct value){ KNOWN, step->k & 4 ? 0 : AF_UNIX };
	/* NOLINTNEXTLINE(misc-redundant-expression): both are 0. */
	if (step->code == (BPF_LD | BPF_IMM))
		return (struct value){ KNOWN, step->k };
	if (step->code == (BPF_ALU | BPF_AND | BPF_K))
		return (struct value){ value.state, value.word & step->k };
	if (BPF_CLASS(step->code) == BPF_LD || BPF_CLASS(step->code) == BPF_ALU ||
	    step->code == (BPF_MISC | BPF_TXA))
		value.state = UNKNOWN;
	return value;
}

static bool holds(const struct sock_filter *test, uint32_t word)
{
	switch (BPF_OP(test->code)) {
	case BPF_JEQ:
		return word == test->k;
	case BPF_JGT:
		return word > test->k;
	case BPF_JGE:
		return word >= test->k;
	default:
		return word & test->k;
	}
}

static void jump(struct walk *walk, uint64_t next, const struct sock_filter *step,
		 struct value value)
{
	bool is_open = value.state == UNKNOWN || BPF_SRC(step->code) == BPF_X;

	if (BPF_OP(step->code) == BPF_JA) {
		reach(walk, next + step->k, value);
		return;
	}
	if (is_open || holds(step, value.word))
		reach(walk, next + step->jt, value);
	if (is_open || !holds(step, value.word))
		reach(walk, next + step->jf, value);
}

static void end(struct walk *walk, struct value verdict)
{
	uint32_t action = verdict.word & SECCOMP_RET_ACTION_FULL;

	if (verdict.state == KNOWN && (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG))
		walk->may_pass = true;
	else if (verdict.state == UNKNOWN || action != SECCOMP_RET_ERRNO)
		walk->may_harm = true;
}

/* Leaves every instruction unreached again. */
static bool allows(struct walk walk)
{
	reach(&walk, 0, (struct value){ KNOWN, 0 });
	for (uint32_t at = 0; at < walk.filter->len; at++) {
		const struct sock_filter *step = &walk.filter->filter[at];
		struct value value = walk.before[at];

		walk.before[at].state = UNREACHED;
		if (value.state == UNREACHED)
			continue;
		if (BPF_CLASS(step->code) == BPF_JMP)
			jump(&walk, at + 1, step, value);
		else if (BPF_CLASS(step->code) != BPF_RET)
			reach(&walk, at + 1, execute(&walk, step, value));
		else
			end(&walk, BPF_RVAL(step->code) == BPF_A ?
					   value :
					   (struct value){ KNOWN, step->k });
	}
	return walk.may_pass && !walk.may_harm;
}

void vsperf_filter_judge(const struct sock_fprog *filter, uint64_t forbidden[GUARDED_CALLS / 64])
{
	struct value *before = vsperf_memory_new(filter->len * sizeof(*before));

	for (uint32_t number = 0; number < GUARDED_CALLS; number++)
		if (!before || !allows((struct walk){ filter, before, number }))
			forbidden[number / 64] |= UINT64_C(1) << number % 64;
	vsperf_memory_free(before, filter->len * sizeof(*before));
}
