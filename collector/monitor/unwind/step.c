/* Applies the unwind rules that libdw has found for an address, or makes do without any. */
#include "collector/monitor/unwind/step.h"

#include "collector/instrument/arch/arch.h"
#include "collector/monitor/unwind/expression.h"
#include "common/symbols/dwarffile.h"

#include <dwarf.h>

enum { WORD_BYTES = sizeof(uint64_t), PROLOGUE_BYTES = 256, SEARCHED_BYTES = 4096 };

static uint64_t bit(int number)
{
	return UINT64_C(1) << number;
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
		elf_code(symbols_elf(catalog_module_numbered(catalog, place->module)->symbols),
			 place->start, &size);

	size = size < SEARCHED_BYTES ? size : SEARCHED_BYTES;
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
	return HAS_LINK_REGISTER ||
	       (frame_read(state, *cfa - WORD_BYTES, &return_address) && return_address);
}

static void set_register(struct frame_state *state, int number, bool is_known, uint64_t value)
{
	state->registers[number] = value;
	state->known = (state->known & ~bit(number)) | (is_known ? bit(number) : 0);
}

enum restored { UNDEFINED, UNCHANGED, COMPUTED, LOADED };

/*
 * In an epilogue the rule may name a place below the stack pointer, from which the register has
 * been restored already. *slot is set to where it was loaded from.
 */
static enum restored restore(const struct frame_state *state, struct frame_state *caller,
			     Dwarf_Frame *rule, int number, uint64_t cfa, uint64_t *slot)
{
	Dwarf_Op room[3], *ops;
	uint64_t value;
	size_t count;
	bool is_known;

	if (dwarf_frame_register(rule, number, room, &ops, &count))
		return UNDEFINED;
	if (!count)
		return ops || number == MACHINE_PC_REGISTER ? UNDEFINED : UNCHANGED;
	is_known = frame_evaluate(state, cfa, ops, count, &value);
	if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx) {
		set_register(caller, number, is_known, value);
		return COMPUTED;
	}
	if (number != MACHINE_PC_REGISTER && value < state->registers[MACHINE_STACK_REGISTER])
		return UNCHANGED;
	*slot = value;
	is_known = is_known && frame_read(state, value, &value);
	set_register(caller, number, is_known, value);
	return LOADED;
}

/* The frame pointer points at where the caller's is kept, which the rule gives from the CFA. */
static bool cfa_by_frame_record(const struct frame_state *state, Dwarf_Frame *rule, uint64_t *cfa)
{
	Dwarf_Op room[3], *ops;
	uint64_t offset;
	size_t count;

	if (!(state->known & bit(MACHINE_FRAME_REGISTER)) ||
	    dwarf_frame_register(rule, MACHINE_FRAME_REGISTER, room, &ops, &count) || count != 2 ||
	    ops->atom != DW_OP_call_frame_cfa || !frame_evaluate(state, 0, ops, count, &offset))
		return false;
	*cfa = state->registers[MACHINE_FRAME_REGISTER] - offset;
	return true;
}

static bool find_cfa(const struct frame_state *state, const struct catalog *catalog,
		     const struct place *place, uint64_t *cfa)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(place->rule, &ops, &count))
		return false;
	if (frame_evaluate(state, 0, ops, count, cfa))
		return true;
	if (!(state->known & bit(MACHINE_STACK_REGISTER)))
		return cfa_by_frame_record(state, place->rule, cfa);
	return count == 1 && ops->number == MACHINE_FRAME_REGISTER &&
	       guess_cfa(state, catalog, place, cfa);
}

static void set_return(struct frame_state *caller, bool is_known, uint64_t word, uint64_t slot)
{
	caller->return_word = is_known ? word : 0;
	caller->return_slot = slot;
	caller->came_by_link = false;
	set_register(caller, MACHINE_PC_REGISTER, is_known, machine_plain_address(word));
}

static enum step step_by_rule(const struct frame_state *state, struct frame_state *caller,
			      const struct catalog *catalog, const struct place *place)
{
	int column = dwarf_frame_info(place->rule, NULL, NULL, &caller->was_interrupted);
	enum restored how;
	uint64_t cfa, slot;
	bool is_known;

	if (column < 0 || column >= MACHINE_REGISTERS || !find_cfa(state, catalog, place, &cfa))
		return STEP_FAILED;
	caller->known &= MACHINE_KEPT_REGISTERS | bit(column) | bit(MACHINE_RETURN_REGISTER);
	set_register(caller, MACHINE_STACK_REGISTER, true, cfa);
	for (int i = 0; i < MACHINE_REGISTERS; i++)
		if (i != column && (caller->was_interrupted || MACHINE_KEPT_REGISTERS & bit(i)))
			restore(state, caller, place->rule, i, cfa, &slot);
	how = restore(state, caller, place->rule, column, cfa, &slot);
	if (how == UNDEFINED)
		return STEP_OUTERMOST;
	is_known = caller->known & bit(column);
	caller->known &= ~bit(column);
	set_return(caller, is_known, caller->registers[column], how == LOADED ? slot : 0);
	if (how != UNCHANGED || column != MACHINE_RETURN_REGISTER)
		return STEP_TAKEN;
	caller->return_slot = state->link_slot;
	caller->came_by_link = !state->link_slot;
	return is_known || !state->was_interrupted ? STEP_TAKEN : STEP_LOST_LINK;
}

/* With a link register, a function may keep its frame record anywhere in its frame. */
static enum step step_by_frame_pointer(const struct frame_state *state, struct frame_state *caller)
{
	uint64_t record = state->registers[MACHINE_FRAME_REGISTER], word;

	caller->known = bit(MACHINE_FRAME_REGISTER);
	set_register(caller, MACHINE_STACK_REGISTER, !HAS_LINK_REGISTER,
		     record + UINT64_C(2) * WORD_BYTES);
	caller->was_interrupted = false;
	if (!(state->known & bit(MACHINE_FRAME_REGISTER)) ||
	    !frame_read(state, record, &caller->registers[MACHINE_FRAME_REGISTER]) ||
	    !frame_read(state, record + WORD_BYTES, &word))
		return STEP_FAILED;
	set_return(caller, true, word, record + WORD_BYTES);
	return STEP_TAKEN;
}

enum step frame_step(struct frame_state *state, const struct catalog *catalog,
		     const struct place *place)
{
	struct frame_state caller = *state;
	enum step step = place && place->rule ? step_by_rule(state, &caller, catalog, place) :
						step_by_frame_pointer(state, &caller);

	if (step == STEP_LOST_LINK)
		*state = caller;
	if (step != STEP_TAKEN)
		return step;
	/* Only a signal's frame may lead to another stack, or stay where it is. */
	if (!(caller.known & bit(MACHINE_PC_REGISTER)) ||
	    (!caller.was_interrupted &&
	     caller.registers[MACHINE_STACK_REGISTER] <
		     state->registers[MACHINE_STACK_REGISTER] + !state->was_interrupted))
		return STEP_FAILED;
	*state = caller;
	return caller.registers[MACHINE_PC_REGISTER] ? STEP_TAKEN : STEP_OUTERMOST;
}

bool frame_bare_return(const struct frame_state *state, uint64_t *address)
{
	if (!HAS_LINK_REGISTER)
		return frame_read(state, state->registers[MACHINE_STACK_REGISTER], address);
	*address = machine_plain_address(state->registers[MACHINE_RETURN_REGISTER]);
	return state->known & bit(MACHINE_RETURN_REGISTER);
}

/* The frame record has the same address only if it is the function's own. */
void frame_step_bare(struct frame_state *state, bool is_frameless)
{
	uint64_t stack = state->registers[MACHINE_STACK_REGISTER], address = 0;
	struct frame_state caller = *state;

	frame_bare_return(state, &address);
	if (HAS_LINK_REGISTER && !is_frameless &&
	    step_by_frame_pointer(state, &caller) == STEP_TAKEN &&
	    caller.registers[MACHINE_PC_REGISTER] == address) {
		*state = caller;
		return;
	}
	state->known &= ~bit(MACHINE_RETURN_REGISTER);
	set_return(state, true, address, HAS_LINK_REGISTER ? 0 : stack);
	set_register(state, MACHINE_STACK_REGISTER, !HAS_LINK_REGISTER || is_frameless,
		     stack + arch.call_bytes);
	state->was_interrupted = false;
}

enum step frame_step_by_bottom(struct frame_state *state)
{
	uint64_t record = state->registers[MACHINE_STACK_REGISTER], next;
	enum step step;

	set_register(state, MACHINE_FRAME_REGISTER, true, record);
	step = frame_step(state, NULL, NULL);
	next = state->registers[MACHINE_FRAME_REGISTER];
	return step == STEP_TAKEN && (!next || (next > record && next % WORD_BYTES == 0)) ?
		       STEP_TAKEN :
		       STEP_FAILED;
}

/* Old frames lie about in unused room, but the frame pointer leads to a live one's own record. */
bool frame_step_signal(struct frame_state *state)
{
	const struct stack_copy *copy = state->copy;
	const uint64_t stack = state->registers[MACHINE_STACK_REGISTER];
	uint64_t offset = stack - copy->registers[MACHINE_STACK_REGISTER], saved[MACHINE_REGISTERS];
	size_t at = offset < copy->size ?
			    machine_signal_registers(copy->bytes + offset, copy->size - offset) :
			    0;
	uint64_t link;

	if (!at)
		return false;
	memcpy(saved, copy->bytes + offset + at, sizeof(saved));
	if (state->known & bit(MACHINE_FRAME_REGISTER) &&
	    frame_read(state, state->registers[MACHINE_FRAME_REGISTER] + WORD_BYTES, &link) &&
	    link != saved[MACHINE_RETURN_REGISTER])
		return false;
	*state = (struct frame_state){ .copy = copy,
				       .known = bit(MACHINE_REGISTERS) - 1,
				       .link_slot = stack + at +
						    (uint64_t)MACHINE_RETURN_REGISTER * WORD_BYTES,
				       .was_interrupted = true };
	memcpy(state->registers, saved, sizeof(saved));
	return true;
}
