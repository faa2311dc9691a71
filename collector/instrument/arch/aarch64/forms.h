/*
 * Tells aarch64 instructions apart. They have one size and fixed fields, and only the few kinds
 * that branch or name an address need more than their registers, so no disassembler is used.
 */
#ifndef COLLECTOR_INSTRUMENT_ARCH_AARCH64_FORMS_H
#define COLLECTOR_INSTRUMENT_ARCH_AARCH64_FORMS_H

#include "collector/machine/aarch64/stubs.h"

#define A64_XPACLRI 0xd50320ffU
#define A64_MOV 0xaa0003e0U /* from the register at bit 16 */
#define A64_LDR 0xf9400000U /* 64 bits, at an offset in words */

/* The register that is written, loaded or stored; the base or first operand; the second operand. */
static inline int target_of(uint32_t word)
{
	return (int)a64_field(word, 0, 5);
}

static inline int base_of(uint32_t word)
{
	return (int)a64_field(word, 5, 5);
}

static inline int second_of(uint32_t word)
{
	return (int)a64_field(word, 16, 5);
}

static inline uint32_t immediate_of(uint32_t word)
{
	return a64_field(word, 10, 12);
}

static inline bool is_adr(uint32_t word)
{
	return (word & 0x9f000000) == A64_ADR;
}

static inline bool is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == A64_ADRP;
}

/* Of 12 bits that are not shifted. It also moves to and from the stack pointer. */
static inline bool is_add_immediate(uint32_t word)
{
	return (word & 0xffc00000) == A64_ADD;
}

/* Shifted or extended. */
static inline bool is_add_register(uint32_t word)
{
	return word >> 24 == 0x8b;
}

static inline bool is_move(uint32_t word)
{
	return (word & 0xffe0ffe0) == A64_MOV;
}

static inline bool is_word_load(uint32_t word)
{
	return (word & 0xffc00000) == A64_LDR;
}

static inline bool is_literal_load(uint32_t word)
{
	return (word & 0x3b000000) == 0x18000000;
}

static inline bool is_memory_access(uint32_t word)
{
	return (word & 0x0a000000) == 0x08000000;
}

static inline bool is_system_call(uint32_t word)
{
	return (word & 0xffe0001f) == 0xd4000001;
}

/* b and bl. */
static inline bool is_long_branch(uint32_t word)
{
	return (word & 0x7c000000) == A64_B;
}

/* br, blr and ret, with or without a signature. */
static inline bool is_register_branch(uint32_t word)
{
	return (word & 0xfe000000) == 0xd6000000;
}

/* opcode is A64_BR, A64_BLR or A64_RET. */
static inline bool is_plain(uint32_t word, uint32_t opcode)
{
	return (word & 0xfffffc1f) == opcode;
}

/* The width of the distance, at bit 5, of a branch on a condition. 0 for other instructions. */
static inline int conditional_bits(uint32_t word)
{
	if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000)
		return 19;
	if ((word & 0x7e000000) == 0x36000000)
		return 14;
	return (word & 0x7e000000) == 0x74000000 ? 9 : 0;
}

/* A bit for each general register. Bit 31 is the stack pointer, and never the zero register. */
struct register_uses {
	uint32_t read, written;
};

/* operands.c. Most of SVE's and SME's are not known, and a call's write of x30 does not count. */
struct register_uses register_uses(uint32_t word);

static inline bool has_register(uint32_t registers, int number)
{
	return registers >> number & 1;
}

#endif
