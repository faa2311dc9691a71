/* Says what an aarch64 instruction does by itself, in the instrumenter's terms. */
#include "collector/instrument/arch/aarch64/emit.h"

#include <elf.h>

const struct arch arch = {
	.refusal = "this build's binary probes are for aarch64 only; compile it with "
		   "-finstrument-functions",
	.elf_machine = EM_AARCH64,
	.patch_bytes = WORD_BYTES_A64,
	.landing_pad_bytes = WORD_BYTES_A64,
	.instruction_alignment = WORD_BYTES_A64,
	.function_alignment = WORD_BYTES_A64,
	.linker_stub_alignment = WORD_BYTES_A64,
	.stack_register = SP,
	.return_column = LINK,
	.argument_registers = 0x000401ff, /* x0 to x8, and the static chain in x18 */
	.result_registers = 0x00000003,
	.kept_registers = 0x3ff80000, /* x19 to x29 */
	.hides_epilogues = true,      /* as clang's do, before version 15 */
	.write_unsigning = write_unsigning,
	.write_checked_jump = write_checked_jump,
};

/* The decoder is part of the survey's own source. */
uint64_t arch_decoder_version(void)
{
	return 0;
}

/* Of the classes that hold no instruction, only udf is used, as a trap or as padding. */
static bool is_instruction(uint32_t word)
{
	uint32_t class = a64_field(word, 25, 4);

	return class ? class != 1 && class != 3 : word >> 31 || word <= UINT16_MAX;
}

static enum flow flow_of(uint32_t word)
{
	enum { CALLS = 1, RETURNS };

	if (is_long_branch(word))
		return word >> 31 ? FLOW_CALL : FLOW_JUMP;
	if (is_register_branch(word))
		return a64_field(word, 21, 3) >= RETURNS ? FLOW_END :
		       a64_field(word, 21, 3) == CALLS	 ? FLOW_CALL :
							   FLOW_JUMP;
	if (conditional_bits(word))
		return FLOW_BRANCH;
	return word <= UINT16_MAX || (word >> 24 == 0xd4 && !is_system_call(word)) ? FLOW_END :
										     FLOW_NEXT;
}

static void find_reference(uint32_t word, uint64_t address, struct instruction *instruction)
{
	int64_t words = 0;

	if (is_long_branch(word) || conditional_bits(word)) {
		instruction->reference = REFERENCE_CODE;
		words = is_long_branch(word) ? a64_signed(word, 0, 26) :
					       a64_signed(word, 5, conditional_bits(word));
	} else if (is_literal_load(word)) {
		instruction->reference = word >> 24 == 0x58 ? REFERENCE_MOVE : REFERENCE_DATA;
		words = a64_signed(word, 5, 19);
	} else if (is_adr(word)) {
		instruction->reference = REFERENCE_ADDRESS;
		address += (uint64_t)a64_adr_distance(word);
	} else if (is_adrp(word)) {
		instruction->reference = REFERENCE_PART;
		address = a64_adrp_page(word, address);
	}
	instruction->target = address + (uint64_t)words * WORD_BYTES_A64;
}

static bool is_bti(uint32_t word)
{
	return (word & 0xffffff3f) == 0xd503241f;
}

/* These belong to the instruction after them, or sign or authenticate with their own address. */
static bool is_bound_to_place(uint32_t word)
{
	const bool is_movprfx =
		(word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000;
	const bool copies_or_sets = (word & 0x3b200c00) == 0x19000400;
	const bool uses_pc = word == 0xd50324ff || (word & 0xfffff9ff) == 0xdac1a1fe ||
			     (word & 0xffc0001f) == 0xf380001f || word >> 24 == 0x55;

	return is_movprfx || copies_or_sets || uses_pc;
}

static enum mobility mobility_of(uint32_t word, enum flow flow)
{
	if (is_bti(word) || is_bound_to_place(word))
		return MOVES_NEVER;
	if (flow != FLOW_CALL)
		return MOVES_ALWAYS;
	return is_long_branch(word) || (is_plain(word, A64_BLR) && base_of(word) != LINK) ?
		       MOVES_IF_LAST :
		       MOVES_NEVER;
}

/* By a subtraction, or by a store that moves the stack pointer first. */
static uint32_t frame_bytes_of(uint32_t word)
{
	int64_t change = 0;

	if ((word & 0xff8003ff) == 0xd10003ff)
		return immediate_of(word) << 12 * a64_field(word, 22, 1);
	if ((word & 0x3bc003e0) == 0x298003e0)
		change = a64_signed(word, 15, 7) *
			 (4 << (a64_field(word, 26, 1) ? word >> 30 : word >> 31));
	else if ((word & 0x3b600fe0) == 0x38000fe0)
		change = a64_signed(word, 12, 9);
	return change < 0 ? (uint32_t)-change : 0;
}

static bool shifts_stack(uint32_t word)
{
	const bool by_vectors = (word & 0xffa0f01f) == 0x0420501f;
	const bool by_constant = (word & 0xbf8003ff) == 0x910003ff;

	return by_vectors || (!by_constant && !is_memory_access(word) &&
			      has_register(register_uses(word).written, SP));
}

bool arch_decode(const uint8_t *code, size_t size, uint64_t address,
		 struct instruction *instruction)
{
	uint32_t word;
	enum flow flow;

	if (size < WORD_BYTES_A64 || address % WORD_BYTES_A64 ||
	    !is_instruction(word = a64_load(code)))
		return false;
	flow = flow_of(word);
	*instruction = (struct instruction){
		.size = WORD_BYTES_A64,
		.flow = flow,
		.mobility = mobility_of(word, flow),
		.base = REGISTER_NONE,
		.frame_bytes = frame_bytes_of(word),
		.is_landing_pad = is_bti(word) || a64_signs(word),
		.is_padding = word == A64_NOP || !word,
		.signs = a64_signs(word),
		.shifts_stack = shifts_stack(word),
		.reaches_far = is_long_branch(word),
		.sum_register = is_add_register(word) ? target_of(word) + 1 : 0,
		.jump_register = is_plain(word, A64_BR) ? base_of(word) + 1 : 0,
	};
	find_reference(word, address, instruction);
	return true;
}

bool arch_touches_return_address(const struct instruction *instruction, int cfa_register,
				 int64_t cfa_offset)
{
	(void)cfa_register;
	(void)cfa_offset;
	return instruction->reads_link;
}
