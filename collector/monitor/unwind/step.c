/* Applies the unwind rules that libdw has found for an address. They are DWARF expressions. */
#include "collector/monitor/unwind/step.h"

#include "collector/instrument/arch/arch.h"

#include <dwarf.h>
#include <gelf.h>

enum {
	MOST_OPERANDS = 8,
	WORD_BYTES = sizeof(uint64_t),
	PROLOGUE_BYTES = 256,
	SEARCHED_BYTES = 4096
};

struct evaluation {
	const struct frame_state *state;
	uint64_t cfa, operands[MOST_OPERANDS];
	size_t count;
	bool failed;
};

static bool read_word(const struct frame_state *state, uint64_t address, uint64_t *word)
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
		evaluation->failed |= !read_word(evaluation->state, pop(evaluation), &word);
		push(evaluation, word);
	} else if (op->atom != DW_OP_stack_value) {
		apply_binary(evaluation, op->atom);
	}
}

static bool evaluate(const struct frame_state *state, uint64_t cfa, const Dwarf_Op *ops,
		     size_t count, uint64_t *result)
{
	struct evaluation evaluation = { .state = state, .cfa = cfa };

	for (size_t i = 0; i < count; i++)
		apply(&evaluation, &ops[i]);
	*result = pop(&evaluation);
	return !evaluation.failed;
}

static const uint8_t *find_code(const struct module *module, uint64_t address, size_t *size)
{
	Elf *elf = symbols_elf(module->symbols);
	size_t file_bytes;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_bytes);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    offset < file_bytes) {
			*size = file_bytes - offset < SEARCHED_BYTES ? file_bytes - offset :
								       SEARCHED_BYTES;
			return file + offset;
		}
	}
	return NULL;
}

/*
 * A blocked thread shows no frame pointer. Unless the function has moved its stack pointer since,
 * its frame is as large as the instructions before its first call have made it.
 */
static bool guess_cfa(const struct frame_state *state, const struct catalog *catalog,
		      const struct place *place, uint64_t *cfa)
{
	struct instruction instruction;
	uint64_t return_address;
	size_t size = 0;
	bool in_prologue = true;
	const uint8_t *code =
		find_code(catalog_module_numbered(catalog, place->module), place->start, &size);

	*cfa = state->registers[MACHINE_STACK_REGISTER] + arch.call_bytes;
	for (size_t at = 0; code && place->start + at < place->address &&
			    arch_decode(code + at, size - at, 0, &instruction);
	     at += instruction.size) {
		if (instruction.shifts_stack)
			return false;
		in_prologue &= instruction.flow != FLOW_CALL && at < PROLOGUE_BYTES;
		if (in_prologue)
			*cfa += instruction.frame_bytes + (instruction.pushes ? WORD_BYTES : 0);
	}
	return read_word(state, *cfa - WORD_BYTES, &return_address) && return_address;
}

static void set_register(struct frame_state *state, int number, bool is_known, uint64_t value)
{
	state->registers[number] = value;
	state->known = (state->known & ~(UINT64_C(1) << number)) | (uint64_t)is_known << number;
}

/*
 * Returns whether the rule says anything of the register. In an epilogue it may name a place below
 * the stack pointer, from which the register has been restored already.
 */
static bool restore(const struct frame_state *state, struct frame_state *caller, Dwarf_Frame *rule,
		    int number, uint64_t cfa)
{
	Dwarf_Op room[3], *ops;
	uint64_t value;
	size_t count;
	bool is_known;

	if (dwarf_frame_register(rule, number, room, &ops, &count) || !count)
		return false;
	is_known = evaluate(state, cfa, ops, count, &value);
	if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
		set_register(caller, number, is_known, value);
	else if (number == MACHINE_PC_REGISTER ||
		 value >= state->registers[MACHINE_STACK_REGISTER]) {
		is_known = is_known && read_word(state, value, &value);
		set_register(caller, number, is_known, value);
	}
	return true;
}

static enum step step_by_rule(const struct frame_state *state, struct frame_state *caller,
			      const struct catalog *catalog, const struct place *place)
{
	Dwarf_Op *ops;
	size_t count;
	uint64_t cfa;

	if (dwarf_frame_info(place->rule, NULL, NULL, &caller->was_interrupted) < 0 ||
	    dwarf_frame_cfa(place->rule, &ops, &count))
		return STEP_FAILED;
	if (!evaluate(state, 0, ops, count, &cfa) &&
	    !(count == 1 && ops->number == MACHINE_FRAME_REGISTER &&
	      guess_cfa(state, catalog, place, &cfa)))
		return STEP_FAILED;
	caller->known &= MACHINE_KEPT_REGISTERS;
	set_register(caller, MACHINE_STACK_REGISTER, true, cfa);
	for (int i = 0; i < MACHINE_REGISTERS; i++)
		if (i != MACHINE_PC_REGISTER &&
		    (caller->was_interrupted || MACHINE_KEPT_REGISTERS >> i & 1))
			restore(state, caller, place->rule, i, cfa);
	return restore(state, caller, place->rule, MACHINE_PC_REGISTER, cfa) ? STEP_TAKEN :
									       STEP_OUTERMOST;
}

static enum step step_by_frame_pointer(const struct frame_state *state, struct frame_state *caller)
{
	uint64_t frame = state->registers[MACHINE_FRAME_REGISTER];

	caller->known = 1 << MACHINE_FRAME_REGISTER | 1 << MACHINE_STACK_REGISTER |
			1 << MACHINE_PC_REGISTER;
	caller->registers[MACHINE_STACK_REGISTER] = frame + UINT64_C(2) * WORD_BYTES;
	caller->was_interrupted = false;
	return state->known >> MACHINE_FRAME_REGISTER & 1 &&
			       read_word(state, frame,
					 &caller->registers[MACHINE_FRAME_REGISTER]) &&
			       read_word(state, frame + WORD_BYTES,
					 &caller->registers[MACHINE_PC_REGISTER]) ?
		       STEP_TAKEN :
		       STEP_FAILED;
}

bool frame_top_word(const struct frame_state *state, uint64_t *word)
{
	return read_word(state, state->registers[MACHINE_STACK_REGISTER], word);
}

enum step frame_step(struct frame_state *state, const struct catalog *catalog,
		     const struct place *place)
{
	struct frame_state caller = *state;
	enum step step = place && place->rule ? step_by_rule(state, &caller, catalog, place) :
						step_by_frame_pointer(state, &caller);

	if (step != STEP_TAKEN)
		return step;
	/* Only a signal's frame may lead to another stack, or stay where it is. */
	if (!(caller.known >> MACHINE_PC_REGISTER & 1) ||
	    (!caller.was_interrupted &&
	     caller.registers[MACHINE_STACK_REGISTER] <
		     state->registers[MACHINE_STACK_REGISTER] + !state->was_interrupted))
		return STEP_FAILED;
	*state = caller;
	return caller.registers[MACHINE_PC_REGISTER] ? STEP_TAKEN : STEP_OUTERMOST;
}
