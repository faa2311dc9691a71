/*
 * Follows what a routine's instructions leave in the registers, in the order of their addresses. An
 * address takes two instructions, and a jump through a slot or a table takes several.
 */
#include "collector/instrument/arch/aarch64/forms.h"
#include "collector/instrument/arch/arch.h"

/* What a register is taken to hold, beside its value. */
enum form {
	FORM_UNKNOWN,
	FORM_PAGE,
	FORM_ADDRESS,
	FORM_LOADED, /* what is in the slot at that address */
	FORM_CONSTANT,
	FORM_CASE, /* where an entry of the trail's table leads */
	/* An entry of the table at that address. These are added. */
	FORM_ENTRY = 8,
	ENTRY_IS_SIGNED = 4,
	ENTRY_SIZE_SHIFT = 3,
};

enum {
	LINK_IS_REUSED = 1,   /* compilers take x30 for anything once they have saved it */
	SCRATCH_IS_SET = 2,   /* x16 no longer holds what the routine was entered with */
	HAS_FRAME_RECORD = 4, /* x29 points at the saved x29 and x30 */
	RECORD_IS_ON_TOP = 8, /* and so does the stack pointer */
	HAS_BEGUN = 16,	      /* some instruction other than a landing pad has been seen */
};

static void hold(struct trail *trail, int number, int form, uint64_t value)
{
	trail->forms[number] = number == SP ? FORM_UNKNOWN : (uint8_t)form;
	trail->values[number] = value;
}

static void complete_reference(const struct trail *trail, uint32_t word,
			       struct instruction *instruction)
{
	const int form = trail->forms[base_of(word)];
	const uint64_t value = trail->values[base_of(word)];

	if (form == FORM_PAGE && is_add_immediate(word)) {
		instruction->reference = REFERENCE_ADDRESS;
		instruction->target = value + immediate_of(word);
	} else if (form == FORM_PAGE && is_word_load(word)) {
		instruction->reference = REFERENCE_MOVE;
		instruction->target = value + sizeof(uint64_t) * immediate_of(word);
	} else if (form == FORM_LOADED && is_plain(word, A64_BR) && base_of(word) >= X16 &&
		   base_of(word) <= X17) {
		instruction->reference = REFERENCE_SLOT;
		instruction->target = value;
	}
}

/* gcc makes a large frame by subtracting a register. */
static void complete_frame(const struct trail *trail, uint32_t word,
			   struct instruction *instruction)
{
	if ((word & 0xffe0ffff) != 0xcb2063ff || trail->forms[second_of(word)] != FORM_CONSTANT)
		return;
	instruction->frame_bytes = (uint32_t)trail->values[second_of(word)];
	instruction->shifts_stack = false;
}

/* movz, or a movk that adds to a constant. */
static bool takes_constant(const struct trail *trail, uint32_t word, uint64_t *value)
{
	const bool keeps = (word & 0x7f800000) == 0x72800000;

	if (keeps ? trail->forms[target_of(word)] != FORM_CONSTANT :
		    (word & 0x7f800000) != 0x52800000)
		return false;
	*value = (keeps ? trail->values[target_of(word)] : 0) |
		 (uint64_t)a64_field(word, 5, 16) << 16 * a64_field(word, 21, 2);
	return true;
}

/* The form of what a load by two registers gives, if the first points at a table. */
static int entry_form(const struct trail *trail, uint32_t word)
{
	const bool is_load = (word & 0x3f200c00) == 0x38200800 && a64_field(word, 22, 2);

	if (!is_load || word >> 30 == 3 || trail->forms[base_of(word)] != FORM_ADDRESS)
		return FORM_UNKNOWN;
	return FORM_ENTRY | (a64_field(word, 23, 1) ? ENTRY_IS_SIGNED : 0) | (int)(word >> 30);
}

/* gcc extends an entry's sign as it adds it to a label, and clang counts up from the lowest. */
static bool takes_case(struct trail *trail, uint32_t word)
{
	const int entry = trail->forms[second_of(word)];
	const bool extends = a64_field(word, 21, 1);

	if (!is_add_register(word) || trail->forms[base_of(word)] != FORM_ADDRESS ||
	    !(entry & FORM_ENTRY))
		return false;
	trail->table = (struct jump_table){
		.address = trail->values[second_of(word)],
		.base = trail->values[base_of(word)],
		.entry_bytes = (uint8_t)(1 << (entry & ENTRY_SIZE_SHIFT)),
		.shift = (uint8_t)a64_field(word, 10, 3),
		.is_signed = entry & ENTRY_IS_SIGNED || (extends && a64_field(word, 15, 1)),
	};
	return true;
}

static void follow_values(struct trail *trail, uint32_t word, uint32_t written,
			  const struct instruction *instruction)
{
	static const uint8_t forms[] = { [REFERENCE_ADDRESS] = FORM_ADDRESS,
					 [REFERENCE_MOVE] = FORM_LOADED,
					 [REFERENCE_PART] = FORM_PAGE };
	int form = forms[instruction->reference];
	uint64_t value = instruction->target;

	if (is_move(word)) {
		form = trail->forms[second_of(word)];
		value = trail->values[second_of(word)];
	} else if (entry_form(trail, word)) {
		form = entry_form(trail, word);
		value = trail->values[base_of(word)];
	} else if (takes_constant(trail, word, &value)) {
		form = FORM_CONSTANT;
	} else if (takes_case(trail, word)) {
		form = FORM_CASE;
	} else if (instruction->flow == FLOW_JUMP && trail->forms[base_of(word)] != FORM_CASE) {
		trail->table.entry_bytes = 0;
	}
	for (; written; written &= written - 1)
		trail->forms[__builtin_ctz(written)] = FORM_UNKNOWN;
	if (form)
		hold(trail, target_of(word), form, value);
}

/* On the stack, on a shadow stack in x18, or in a register around one call of outlined code. */
static bool saves_link(const uint8_t *code, size_t size)
{
	const uint32_t word = a64_load(code);
	const size_t call = WORD_BYTES_A64, restore = 2 * call;

	if (is_memory_access(word))
		return base_of(word) == FRAME_POINTER || base_of(word) == X18;
	return is_move(word) && size > restore + call - 1 &&
	       is_long_branch(a64_load(code + call)) &&
	       a64_load(code + restore) == (A64_MOV | (uint32_t)target_of(word) << 16 | LINK);
}

/* It loads the saved x30 into another register, or takes its address. */
static bool reaches_saved_link(const struct trail *trail, uint32_t word)
{
	const uint32_t needs = base_of(word) == SP ? RECORD_IS_ON_TOP : HAS_FRAME_RECORD;

	return (base_of(word) == SP || base_of(word) == FRAME_POINTER) && trail->flags & needs &&
	       target_of(word) < LINK &&
	       (is_word_load(word) ?
			immediate_of(word) == 1 :
			is_add_immediate(word) && immediate_of(word) == sizeof(uint64_t));
}

/* Compilers strip the signature for __builtin_return_address, whether or not there is one. */
static bool reads_link(const struct trail *trail, const uint8_t *code, size_t size,
		       struct register_uses uses)
{
	const uint32_t word = a64_load(code);

	if (word == A64_XPACLRI || reaches_saved_link(trail, word))
		return true;
	return has_register(uses.read, LINK) && !(trail->flags & LINK_IS_REUSED) &&
	       !has_register(uses.read | uses.written, SP) && !saves_link(code, size);
}

/* A conditional branch, selection or comparison, or a sum with carry. */
static bool tests_condition(uint32_t word)
{
	enum { ALWAYS = 14 };

	return word >> 24 == 0x54 ?
		       a64_field(word, 0, 4) < ALWAYS :
		       (word & 0x1f200000) == 0x1a000000 && a64_field(word, 22, 2) != 3;
}

static void follow_flags(struct trail *trail, uint32_t word, struct register_uses uses,
			 enum flow flow)
{
	const bool restores_record = has_register(uses.written, FRAME_POINTER);
	const bool signs = has_register(uses.read, LINK) && has_register(uses.read, SP);

	if (has_register(uses.written, LINK) && !restores_record && !signs)
		trail->flags |= LINK_IS_REUSED;
	if (has_register(uses.written, X16) || (flow != FLOW_NEXT && flow != FLOW_BRANCH))
		trail->flags |= SCRATCH_IS_SET;
	if (is_add_immediate(word) && target_of(word) == FRAME_POINTER && base_of(word) == SP)
		trail->flags |= HAS_FRAME_RECORD | (immediate_of(word) ? 0 : RECORD_IS_ON_TOP);
	if (has_register(uses.written, SP) || flow == FLOW_END || flow == FLOW_JUMP)
		trail->flags &= ~(uint32_t)RECORD_IS_ON_TOP;
}

bool arch_decode_next(struct trail *trail, const uint8_t *code, size_t size, uint64_t address,
		      struct instruction *instruction)
{
	struct register_uses uses;
	uint32_t word;

	if (!arch_decode(code, size, address, instruction))
		return false;
	word = a64_load(code);
	uses = register_uses(word);
	complete_reference(trail, word, instruction);
	complete_frame(trail, word, instruction);
	instruction->reads_link =
		instruction->flow == FLOW_NEXT && reads_link(trail, code, size, uses);
	instruction->reads_scratch =
		(has_register(uses.read, X16) && !(trail->flags & SCRATCH_IS_SET)) ||
		(tests_condition(word) && !(trail->flags & HAS_BEGUN));
	trail->flags |= instruction->is_landing_pad ? 0 : HAS_BEGUN;
	follow_values(trail, word, uses.written, instruction);
	follow_flags(trail, word, uses, instruction->flow);
	return true;
}
