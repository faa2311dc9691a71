/*
 * The shape of aarch64 stubs, on which the instrumenter, which writes them, and the runtime agree.
 *
 * A stub visits a routine of the runtime like this, with x30 and x29 left for unwinders to use:
 *
 *	stp x17, x30, [sp, #-16]!; adr x17, next; (x16 = the routine); br x16; .word what; next:
 *
 * The routine undoes the push, and goes on at next. Only x16 and the flags are lost, which a
 * linker's veneer may take from any call.
 *
 * Arm lets an instruction be replaced under a running thread only if the old and the new are both
 * among a few, such as b, bl and nop. So a head begins with a nop, its switch, which can become
 * a branch.
 *
 * A fix-up names an adrp whose page must move by the distance from the image to the module's bias.
 * With FIXUP_JUMP, an add and a ret follow, and a b takes its place if that can reach. A ret needs
 * no landing pad.
 */
#ifndef COLLECTOR_MACHINE_AARCH64_STUBS_H
#define COLLECTOR_MACHINE_AARCH64_STUBS_H

/* blr x16; adr x30, . */
#define SITE_FIRST_WORDS 0x1000001ed63f0200
/* The site's word that holds the distance to its return address. */
#define SITE_DISTANCE_OFFSET 12

/* Numbers of bits in vsperf_vector_features. */
#define VECTORS_SCALABLE 0
#define VECTORS_STREAMING 1

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

/* The place of the thread's counters, from its thread pointer. */
#define IMAGE_COUNTERS_OFFSET IMAGE_CPUS_OWN

enum {
	WORD_BYTES_A64 = 4,
	STUB_PROBE_BYTES = 32, /* from a stub's switch to its spare counter */
	FIXUP_JUMP = 1 << 30,
	ADRP_PAGE_BYTES = 4096,
};

enum { X15 = 15, X16, X17, X18, FRAME_POINTER = 29, LINK, SP, ZERO = SP };

#define A64_NOP 0xd503201fU
#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_BR 0xd61f0000U
#define A64_BLR 0xd63f0000U
#define A64_RET 0xd65f0000U
#define A64_ADR 0x10000000U
#define A64_ADRP 0x90000000U
#define A64_ADD 0x91000000U
#define A64_BTI_C 0xd503245fU
#define A64_PACIASP 0xd503233fU
#define A64_PACIBSP 0xd503237fU
/* Makes either of those the instruction that undoes it. */
#define A64_AUTHENTICATES 0x80U

static inline uint32_t a64_load(const uint8_t *code)
{
	uint32_t word;

	__builtin_memcpy(&word, code, sizeof(word));
	return word;
}

static inline void a64_store(uint8_t *code, uint32_t word)
{
	__builtin_memcpy(code, &word, sizeof(word));
}

static inline bool a64_branch_reaches(int64_t distance)
{
	return distance >= -(1 << 27) && distance < 1 << 27;
}

static inline uint32_t a64_field(uint32_t word, int low, int bits)
{
	return word >> low & ((1U << bits) - 1);
}

static inline int64_t a64_signed(uint32_t word, int low, int bits)
{
	return (int64_t)(a64_field(word, low, bits) ^ 1U << (bits - 1)) - (1 << (bits - 1));
}

/* opcode is A64_B or A64_BL. */
static inline uint32_t a64_branch(uint32_t opcode, int64_t distance)
{
	return opcode | a64_field((uint32_t)distance, 2, 26);
}

/* Of an adr, in bytes, or of an adrp, in pages. */
static inline int64_t a64_adr_distance(uint32_t word)
{
	return a64_signed(word, 5, 19) * 4 + a64_field(word, 29, 2);
}

static inline uint32_t a64_with_adr_distance(uint32_t word, uint64_t distance)
{
	return (word & 0x9f00001f) | a64_field((uint32_t)distance, 0, 2) << 29 |
	       a64_field((uint32_t)distance, 2, 19) << 5;
}

static inline uint64_t a64_adrp_page(uint32_t word, uint64_t address)
{
	return (address / ADRP_PAGE_BYTES + (uint64_t)a64_adr_distance(word)) * ADRP_PAGE_BYTES;
}

static inline bool a64_signs(uint32_t word)
{
	return word == A64_PACIASP || word == A64_PACIBSP;
}

#endif
#endif
