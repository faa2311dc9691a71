/* Decodes x86-64 instructions with Zydis, and finds the addresses in them. */
#ifndef COLLECTOR_INSTRUMENT_ARCH_X86_64_ZYDIS_H
#define COLLECTOR_INSTRUMENT_ARCH_X86_64_ZYDIS_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

bool zydis_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction);

/* It takes twice as long to decode. The operands include those that are only implied. */
struct full_instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool zydis_decode_operands(const uint8_t *code, size_t size, struct full_instruction *full);

/* Of the general register that this is, or is a part of; else -1. */
int zydis_register_number(ZydisRegister part);

static inline bool is_relative_branch(const ZydisDecodedInstruction *instruction)
{
	return instruction->raw.imm[0].is_relative;
}

/* A move of a control register may have the same ModRM byte, but has no displacement. */
static inline bool is_rip_relative(const ZydisDecodedInstruction *instruction)
{
	return instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM && !instruction->raw.modrm.mod &&
	       instruction->raw.modrm.rm == 5 && instruction->raw.disp.size;
}

/* The address that an instruction of either kind refers to. */
static inline uint64_t relative_target(const ZydisDecodedInstruction *instruction, uint64_t address)
{
	return address + instruction->length +
	       (uint64_t)(is_relative_branch(instruction) ? instruction->raw.imm[0].value.s :
							    instruction->raw.disp.value);
}

#endif
