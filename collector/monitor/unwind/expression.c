/* DWARF's stack machine, as far as unwind tables use it. Any operation may fail. */
#include "collector/monitor/unwind/expression.h"

#include <dwarf.h>

enum { MOST_OPERANDS = 8, WORD_BYTES = sizeof(uint64_t) };

struct evaluation {
	const struct frame_state *state;
	uint64_t cfa, operands[MOST_OPERANDS];
	size_t count;
	bool failed;
};

bool frame_read(const struct frame_state *state, uint64_t address, uint64_t *word)
{
	const struct stack_copy *copy = state->copy;
	uint64_t offset = address - copy->registers[MACHINE_STACK_REGISTER];

	if (copy->size < WORD_BYTES || offset > copy->size - WORD_BYTES)
		return false;
	memcpy(word, copy->bytes + offset, WORD_BYTES);
	return true;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
	evaluation->failed |= evaluation->count == MOST_OPERANDS;
	if (!evaluation->failed)
		evaluation->operands[evaluation->count++] = value;
}

static uint64_t pop(struct evaluation *evaluation)
{
	evaluation->failed |= !evaluation->count;
	return evaluation->failed ? 0 : evaluation->operands[--evaluation->count];
}

static void push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
	evaluation->failed |=
		number >= MACHINE_REGISTERS || !(evaluation->state->known >> number & 1);
	push(evaluation, evaluation->failed ? 0 : evaluation->state->registers[number] + offset);
}

static void apply_binary(struct evaluation *evaluation, uint8_t atom)
{
	uint64_t right = pop(evaluation), left = pop(evaluation);

	if (atom == DW_OP_plus || atom == DW_OP_minus)
		push(evaluation, atom == DW_OP_plus ? left + right : left - right);
	else if (atom == DW_OP_and || atom == DW_OP_mul)
		push(evaluation, atom == DW_OP_and ? left & right : left * right);
	else if (atom == DW_OP_ge || atom == DW_OP_shl)
		push(evaluation,
		     atom == DW_OP_ge ? (int64_t)left >= (int64_t)right : left << right % 64);
	else
		evaluation->failed = true;
}

/* Only what compilers, linkers and the C library use in unwind tables. */
static void apply(struct evaluation *evaluation, const Dwarf_Op *op)
{
	uint64_t word = 0;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		push(evaluation, op->atom - DW_OP_lit0);
	} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		push(evaluation, op->number);
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		push_register(evaluation, op->atom - DW_OP_breg0, op->number);
	} else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
		push_register(evaluation, op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
	} else if (op->atom == DW_OP_call_frame_cfa) {
		push(evaluation, evaluation->cfa);
	} else if (op->atom == DW_OP_plus_uconst) {
		push(evaluation, pop(evaluation) + op->number);
	} else if (op->atom == DW_OP_deref) {
		evaluation->failed |= !frame_read(evaluation->state, pop(evaluation), &word);
		push(evaluation, word);
	} else if (op->atom != DW_OP_stack_value) {
		apply_binary(evaluation, op->atom);
	}
}

bool frame_evaluate(const struct frame_state *state, uint64_t cfa, const Dwarf_Op *ops,
		    size_t count, uint64_t *result)
{
	struct evaluation evaluation = { .state = state, .cfa = cfa };

	for (size_t i = 0; i < count; i++)
		apply(&evaluation, &ops[i]);
	*result = pop(&evaluation);
	return !evaluation.failed;
}
