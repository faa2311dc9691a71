/*
 * Walks every path from the load until the register is overwritten. What cannot be followed counts
 * as an escape. The paths by which exceptions reach their handlers are not seen.
 */
#include "collector/instrument/pointers.h"

#include "common/program.h"

#include <stdlib.h>

enum { MAX_STEPS = 1 << 14, REGISTER_BITS = 5 };

struct holder {
	uint64_t address;
	int number;
};

struct walk {
	const struct survey *survey;
	const struct pointer_watcher *watcher;
	struct pointer_fate fate;
	ARRAY(struct holder) pending;
	struct map seen;
};

static void go_to(struct walk *walk, uint64_t address, int number)
{
	uint64_t key = address << REGISTER_BITS | (uint64_t)number;

	if (map_get(&walk->seen, key))
		return;
	must_succeed(map_put(&walk->seen, key, 1));
	array_push(walk->pending, (struct holder){ address, number });
}

static bool is_among(uint32_t registers, int number)
{
	return registers >> number & 1;
}

/* A jump to the start of another function, in this module or in another. */
static bool is_tail_call(const struct walk *walk, const struct instruction *jump)
{
	const struct routine *to = survey_find(walk->survey, jump->target);

	return jump->reference == REFERENCE_SLOT ||
	       (jump->reference == REFERENCE_CODE &&
		(!to || (to->is_function && to->address == jump->target)));
}

/* A compiler may know that a function of its own leaves a register alone, and rely on it. */
static bool survives(const struct walk *walk, const struct instruction *call, int number)
{
	return is_among(arch.kept_registers, number) ||
	       (call->reference == REFERENCE_CODE && survey_find(walk->survey, call->target) &&
		!is_among(arch.result_registers, number));
}

/* Follows where the instruction leads. Returns whether the pointer also reaches the next one. */
static bool take_flow(struct walk *walk, const struct instruction *instruction, int number,
		      bool is_target)
{
	bool is_argument = is_among(arch.argument_registers, number);

	switch (instruction->flow) {
	case FLOW_NEXT:
		return true;
	case FLOW_CALL:
		walk->fate.escapes |= is_argument;
		return survives(walk, instruction, number);
	case FLOW_END:
		walk->fate.escapes |= is_among(arch.result_registers, number);
		return false;
	default:
		if (is_target || is_tail_call(walk, instruction))
			walk->fate.escapes |= is_argument;
		else if (instruction->reference == REFERENCE_CODE)
			go_to(walk, instruction->target, number);
		else
			walk->fate.escapes = true;
		return instruction->flow == FLOW_BRANCH;
	}
}

static void step(struct walk *walk, struct holder at)
{
	const struct routine *routine = survey_find(walk->survey, at.address);
	struct instruction instruction;
	const uint8_t *code = binary_decode(walk->survey->binary, at.address, &instruction);
	enum register_use use;
	uint64_t next;
	int copy = 0;

	if (!routine || !code) {
		walk->fate.escapes = true;
		return;
	}
	use = arch_register_use(code, instruction.size, at.number, &copy);
	walk->fate.is_called |= use == USE_GOES_THERE;
	walk->fate.escapes |= use == USE_OTHER;
	if (use == USE_GOES_THERE && walk->watcher)
		walk->watcher->visit(walk->watcher->context, at.address);
	next = at.address + instruction.size;
	/* A routine ends in a call only if that never returns. */
	if (use == USE_OVERWRITES ||
	    !take_flow(walk, &instruction, at.number, use == USE_GOES_THERE) ||
	    (instruction.flow == FLOW_CALL && next == routine->address + routine->size))
		return;
	go_to(walk, next, at.number);
	if (use == USE_COPIES)
		go_to(walk, next, copy);
}

struct pointer_fate pointer_follow(const struct survey *survey, uint64_t address, int number,
				   const struct pointer_watcher *watcher)
{
	struct walk walk = { survey, watcher };

	go_to(&walk, address, number);
	for (size_t steps = 0; walk.pending.count && steps < MAX_STEPS; steps++)
		step(&walk, walk.pending.items[--walk.pending.count]);
	walk.fate.escapes |= walk.pending.count > 0;
	free(walk.pending.items);
	map_release(&walk.seen);
	return walk.fate;
}
