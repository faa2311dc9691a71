/* Says what an x86-64 instruction does, in the instrumenter's terms. */
#include "collector/instrument/arch/arch.h"
#include "collector/instrument/arch/x86_64/relay.h"
#include "collector/instrument/arch/x86_64/zydis.h"
#include "collector/machine/x86_64/stubs.h"

#include <elf.h>

/* As instructions number them, and then as DWARF does. */
enum { REGISTER_RSP = 4, REGISTER_RBP = 5, DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RIP = 16 };

const struct arch arch = {
	.refusal = "this build's binary probes are for x86-64 only; compile it with "
		   "-finstrument-functions",
	.elf_machine = EM_X86_64,
	.patch_bytes = JUMP_BYTES,
	.relay_bytes = RELAY_BYTES,
	.landing_pad_bytes = 4,
	.instruction_alignment = 1,
	.function_alignment = 16,
	.linker_stub_alignment = 8,
	.stack_register = DWARF_RSP,
	.return_column = DWARF_RIP,
	.call_bytes = 8,
	.argument_registers = 0x07c6, /* rcx, rdx, rsi, rdi, r8, r9 and the static chain in r10 */
	.result_registers = 0x0005,   /* rax and rdx */
	.kept_registers = 0xf028,     /* rbx, rbp and r12 to r15 */
	.write_relayed = stubs_write_relayed,
};

uint64_t arch_decoder_version(void)
{
	return ZydisGetVersion();
}

static const ZydisDecoder *get_decoder(void)
{
	static ZydisDecoder decoder;
	static bool ready;

	if (!ready)
		ready = ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
						      ZYDIS_STACK_WIDTH_64));
	return &decoder;
}

bool zydis_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction)
{
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeInstruction(get_decoder(), NULL, code, size, instruction));
}

bool zydis_decode_operands(const uint8_t *code, size_t size, struct full_instruction *full)
{
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(get_decoder(), code, size, &full->decoded, full->operands));
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_END;
	default:
		return is_relative_branch(decoded) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static enum reference reference_of(const ZydisDecodedInstruction *decoded, enum flow flow)
{
	if (is_relative_branch(decoded))
		return REFERENCE_CODE;
	if (!is_rip_relative(decoded))
		return REFERENCE_NONE;
	if (flow == FLOW_CALL || flow == FLOW_JUMP)
		return REFERENCE_SLOT;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA)
		return REFERENCE_ADDRESS;
	return decoded->mnemonic == ZYDIS_MNEMONIC_MOV ? REFERENCE_MOVE : REFERENCE_DATA;
}

/* A moved call must not go through the stack pointer, and only some branches have a long form. */
static enum mobility mobility_of(const ZydisDecodedInstruction *decoded, enum flow flow)
{
	if (flow == FLOW_CALL)
		return is_relative_branch(decoded) || (decoded->raw.modrm.reg == 2 &&
						       decoded->raw.modrm.rm != REGISTER_RSP) ?
			       MOVES_IF_LAST :
			       MOVES_NEVER;
	return flow != FLOW_BRANCH ||
			       (decoded->opcode & 0xf0) ==
				       (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70) ?
		       MOVES_ALWAYS :
		       MOVES_NEVER;
}

/* The base register of a memory operand that has no index, or -1. */
static int plain_base(const ZydisDecodedInstruction *instruction)
{
	const ZydisDecodedInstructionRaw *raw = &instruction->raw;
	bool is_vex = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
	bool has_high_base = is_vex ? !raw->vex.B : raw->rex.B;
	bool has_high_index = is_vex ? !raw->vex.X : raw->rex.X;

	if (!(instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM) || raw->modrm.mod == 3 ||
	    has_high_base ||
	    (!is_vex && instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY))
		return -1;
	if (raw->modrm.rm != REGISTER_RSP)
		return raw->modrm.rm == REGISTER_RBP && !raw->modrm.mod ? -1 : raw->modrm.rm;
	return raw->sib.index == REGISTER_RSP && !has_high_index && raw->sib.base == REGISTER_RSP ?
		       REGISTER_RSP :
		       -1;
}

/* Compilers make and free frames with lea too, since that keeps the flags. */
static bool is_lea_of_stack_pointer(const ZydisDecodedInstruction *decoded)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->raw.modrm.reg == REGISTER_RSP &&
	       !decoded->raw.rex.R;
}

static int stack_base(const ZydisDecodedInstruction *decoded)
{
	int base = plain_base(decoded);

	/* "lock or $0, (%rsp)" is a memory fence. */
	if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
	    decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK || is_lea_of_stack_pointer(decoded))
		return REGISTER_NONE;
	return base == REGISTER_RSP ? DWARF_RSP : base == REGISTER_RBP ? DWARF_RBP : REGISTER_NONE;
}

static uint32_t frame_bytes_of(const ZydisDecodedInstruction *decoded)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;

	if (is_lea_of_stack_pointer(decoded))
		return plain_base(decoded) == REGISTER_RSP && raw->disp.value < 0 ?
			       (uint32_t)-raw->disp.value :
			       0;
	return decoded->mnemonic == ZYDIS_MNEMONIC_SUB && raw->imm[0].size && raw->modrm.mod == 3 &&
			       raw->modrm.rm == REGISTER_RSP && !raw->rex.B &&
			       raw->imm[0].value.s > 0 ?
		       (uint32_t)raw->imm[0].value.s :
		       0;
}

/* Of an add, sub, and, mov or jmp with no operand in memory: its first register plus 1, or 0. */
static uint8_t first_register_of(const ZydisDecodedInstruction *decoded)
{
	enum { REGISTER_MODE = 3 };
	bool is_in_reg_field = decoded->opcode == 0x03 || decoded->opcode == 0x2b ||
			       decoded->opcode == 0x23 || decoded->opcode == 0x8b;

	if (decoded->raw.modrm.mod != REGISTER_MODE)
		return 0;
	return 1 + (is_in_reg_field ? decoded->raw.rex.R << 3 | decoded->raw.modrm.reg :
				      decoded->raw.rex.B << 3 | decoded->raw.modrm.rm);
}

static bool shifts_stack(const ZydisDecodedInstruction *decoded)
{
	enum { RSP = 4, LOAD = 0x8b };

	if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV && decoded->opcode == LOAD &&
	    decoded->raw.modrm.reg == RSP && !decoded->raw.rex.R)
		return true;
	return (decoded->mnemonic == ZYDIS_MNEMONIC_AND ||
		decoded->mnemonic == ZYDIS_MNEMONIC_MOV ||
		(decoded->mnemonic == ZYDIS_MNEMONIC_SUB && !decoded->raw.imm[0].size)) &&
	       decoded->operand_width == 64 && first_register_of(decoded) == RSP + 1;
}

bool arch_decode(const uint8_t *code, size_t size, uint64_t address,
		 struct instruction *instruction)
{
	ZydisDecodedInstruction decoded;
	enum flow flow;

	if (!zydis_decode(code, size, &decoded))
		return false;
	flow = flow_of(&decoded);
	*instruction = (struct instruction){
		.size = decoded.length,
		.flow = flow,
		.reference = reference_of(&decoded, flow),
		.mobility = mobility_of(&decoded, flow),
		.target = relative_target(&decoded, address),
		.constant = decoded.raw.imm[0].size >= 32 ? decoded.raw.imm[0].value.u : 0,
		.base = stack_base(&decoded),
		.offset = decoded.raw.disp.value,
		.frame_bytes = frame_bytes_of(&decoded),
		.pops = decoded.mnemonic == ZYDIS_MNEMONIC_POP,
		.pushes = decoded.mnemonic == ZYDIS_MNEMONIC_PUSH,
		.shifts_stack = shifts_stack(&decoded),
		.reaches_far = is_relative_branch(&decoded) && decoded.raw.imm[0].size == 32,
		.sum_register = decoded.mnemonic == ZYDIS_MNEMONIC_ADD && !decoded.raw.imm[0].size ?
					first_register_of(&decoded) :
					0,
		.jump_register =
			decoded.mnemonic == ZYDIS_MNEMONIC_JMP ? first_register_of(&decoded) : 0,
		.is_landing_pad = decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64,
		.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
			      decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
	};
	return true;
}

/* Each instruction holds its whole reference. */
bool arch_decode_next(struct trail *trail, const uint8_t *code, size_t size, uint64_t address,
		      struct instruction *instruction)
{
	(void)trail;
	return arch_decode(code, size, address, instruction);
}

bool arch_touches_return_address(const struct instruction *instruction, int cfa_register,
				 int64_t cfa_offset)
{
	if (instruction->pops)
		return cfa_register == DWARF_RSP && cfa_offset == 8;
	/* A function that realigns its stack keeps a copy above its frame pointer. */
	if (cfa_register != DWARF_RSP && cfa_register != DWARF_RBP)
		return instruction->base == DWARF_RBP && instruction->offset == 8;
	return instruction->base == cfa_register && instruction->offset + 8 == cfa_offset;
}
