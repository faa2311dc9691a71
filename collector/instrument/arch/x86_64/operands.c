/* Answers the questions about an x86-64 instruction that need its operands. */
#include "collector/instrument/arch/arch.h"
#include "collector/instrument/arch/x86_64/zydis.h"

int zydis_register_number(ZydisRegister part)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) :
								      REGISTER_NONE;
}

static int register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       zydis_register_number(operand->reg.value) :
		       REGISTER_NONE;
}

static bool is_call_or_jump(const ZydisDecodedInstruction *decoded)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_CALL || decoded->mnemonic == ZYDIS_MNEMONIC_JMP;
}

bool arch_only_reads_word(const uint8_t *code, size_t size)
{
	struct full_instruction full;
	int reads = 0;

	if (!zydis_decode_operands(code, size, &full) || is_call_or_jump(&full.decoded) ||
	    full.decoded.attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_ADDRESSSIZE))
		return false;
	for (int i = 0; i < full.decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &full.operands[i];

		if (register_of(operand) == zydis_register_number(ZYDIS_REGISTER_RSP))
			return false;
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || operand->size != 64 ||
		    operand->actions != ZYDIS_OPERAND_ACTION_READ)
			return false;
		reads++;
	}
	return reads == 1;
}

/* Only the forms without further prefixes, which are those that a linker may rewrite too. */
bool arch_can_bypass_slot(const uint8_t *code, size_t size, int *loaded)
{
	enum { BRANCH_BYTES = 6, LOAD_BYTES = 7, LOAD = 0x8b, NEAR_CALL = 2, NEAR_JUMP = 4 };
	ZydisDecodedInstruction decoded;

	if (!zydis_decode(code, size, &decoded) || !is_rip_relative(&decoded))
		return false;
	if (is_call_or_jump(&decoded))
		return decoded.length == BRANCH_BYTES &&
		       (decoded.raw.modrm.reg == NEAR_CALL || decoded.raw.modrm.reg == NEAR_JUMP);
	*loaded = decoded.raw.rex.R << 3 | decoded.raw.modrm.reg;
	return decoded.length == LOAD_BYTES && decoded.raw.rex.W && code[1] == LOAD;
}

/* These give 0, whatever the register held. */
static bool clears(const struct full_instruction *full)
{
	return (full->decoded.mnemonic == ZYDIS_MNEMONIC_XOR ||
		full->decoded.mnemonic == ZYDIS_MNEMONIC_SUB) &&
	       full->operands[0].size >= 32 &&
	       register_of(&full->operands[0]) == register_of(&full->operands[1]);
}

static enum register_use use_in_operands(const struct full_instruction *full, int number)
{
	enum register_use use = USE_NONE;

	for (int i = 0; i < full->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &full->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    (zydis_register_number(operand->mem.base) == number ||
		     zydis_register_number(operand->mem.index) == number))
			return USE_OTHER;
		if (register_of(operand) != number)
			continue;
		/* A write of 32 bits clears the rest, but a narrower one leaves it. */
		if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || operand->size < 32)
			return USE_OTHER;
		use = USE_OVERWRITES;
	}
	return use;
}

enum register_use arch_register_use(const uint8_t *code, size_t size, int number, int *copy)
{
	struct full_instruction full;
	const ZydisDecodedOperand *first = &full.operands[0];

	if (!zydis_decode_operands(code, size, &full) ||
	    full.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
		return USE_OTHER;
	if (full.decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		return USE_NONE;
	if (is_call_or_jump(&full.decoded) && register_of(first) == number)
		return USE_GOES_THERE;
	if (clears(&full) && register_of(first) == number)
		return USE_OVERWRITES;
	if (full.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && first->size == 64 &&
	    register_of(first) != REGISTER_NONE && register_of(&full.operands[1]) == number) {
		*copy = register_of(first);
		return USE_COPIES;
	}
	return use_in_operands(&full, number);
}
