/* The System V calling convention of x86-64. Where compilers disagree, the answer is unknown. */
#include "common/symbols/convention.h"

#include <string.h>

enum {
	WORD_BYTES = 8,
	PAIR_BYTES = 16,
	INTEGER_REGISTERS = 6,
	FLOAT_REGISTERS = 8,
};

enum {
	DWARF_RDX = 1,
	DWARF_RCX,
	DWARF_RSI = 4,
	DWARF_RDI,
	DWARF_RBP,
	DWARF_RSP,
	DWARF_R8,
	DWARF_R9
};
enum { DWARF_XMM0 = 17 };

/* The classes of the ABI. Up to WORD_INTEGER, a later one prevails where two share a word. */
enum word_class { WORD_EMPTY, WORD_SSE_UPPER, WORD_SSE, WORD_INTEGER };

struct need {
	enum { NEED_UNKNOWN, NEED_REGISTERS, NEED_MEMORY, NEED_X87 } kind;
	uint32_t integers, floats;
};

static bool is_x87(const struct scalar *scalar)
{
	return scalar->kind == SCALAR_FLOAT && scalar->bytes == PAIR_BYTES &&
	       !strstr(scalar->type_name, "128");
}

static bool is_misaligned(const struct scalar *scalar)
{
	return scalar->kind != SCALAR_BITS && scalar->offset % scalar->bytes;
}

static struct need classify_large(const struct layout *layout)
{
	array_each(scalar, layout->scalars) {
		/* This goes in a register only if the code was compiled for AVX. */
		if (scalar->kind == SCALAR_VECTOR && scalar->bytes == layout->bytes)
			return (struct need){ NEED_UNKNOWN };
		/* clang has one name for complex long double and complex __float128. */
		if (!layout->is_record && is_x87(scalar))
			return (struct need){ NEED_X87 };
	}
	return (struct need){ NEED_MEMORY };
}

static bool is_disputed(const struct passing *passing, const struct layout *layout,
			const struct scalar *scalar)
{
	if (scalar->kind == SCALAR_VECTOR)
		return scalar->bytes < WORD_BYTES;
	return passing->is_llvm && layout->is_record && scalar->kind == SCALAR_FLOAT &&
	       scalar->bytes == PAIR_BYTES && !is_x87(scalar);
}

static void merge(enum word_class words[2], const struct scalar *scalar)
{
	uint64_t first = scalar->offset / WORD_BYTES;

	for (uint64_t i = first; i < 2 && i * WORD_BYTES < scalar->offset + scalar->bytes; i++) {
		enum word_class class = WORD_INTEGER;

		if (scalar->kind == SCALAR_FLOAT || scalar->kind == SCALAR_VECTOR)
			class = i == first ? WORD_SSE : WORD_SSE_UPPER;
		if (words[i] < class)
			words[i] = class;
	}
}

static struct need count_registers(const struct layout *layout, enum word_class words[2])
{
	struct need need = { NEED_REGISTERS };

	/* Room that alignment does not explain is an unnamed bit-field, which DWARF leaves out. */
	if (layout->bytes >= layout->used_bytes + layout->alignment &&
	    words[layout->bytes > WORD_BYTES] != WORD_INTEGER)
		return (struct need){ NEED_UNKNOWN };
	if (words[0] == WORD_EMPTY && layout->bytes > 1)
		return (struct need){ NEED_UNKNOWN };
	if (words[1] == WORD_SSE_UPPER && words[0] != WORD_SSE)
		words[1] = WORD_SSE;
	for (int i = 0; i < 2; i++) {
		need.integers += words[i] == WORD_INTEGER;
		need.floats += words[i] == WORD_SSE;
	}
	return need;
}

static struct need classify(const struct passing *passing, const struct layout *layout)
{
	enum word_class words[2] = { WORD_EMPTY, WORD_EMPTY };
	bool is_packed = false, is_packed_later = false;
	size_t x87 = 0;

	if (layout->bytes > PAIR_BYTES)
		return classify_large(layout);
	if (layout->has_open_array || (layout->has_atomic && passing->is_llvm &&
				       (layout->is_record || layout->scalars.count > 1)))
		return (struct need){ NEED_UNKNOWN };
	array_each(scalar, layout->scalars) {
		if (is_disputed(passing, layout, scalar))
			return (struct need){ NEED_UNKNOWN };
		is_packed |= is_misaligned(scalar) && !scalar->is_repeat;
		is_packed_later |= is_misaligned(scalar);
		x87 += is_x87(scalar);
		merge(words, scalar);
	}
	/* clang looks at each element of an array, and gcc at the first. */
	if (is_packed_later)
		return (struct need){ is_packed ? NEED_MEMORY : NEED_UNKNOWN };
	if (x87)
		return (struct need){ x87 == layout->scalars.count ? NEED_X87 : NEED_UNKNOWN };
	return count_registers(layout, words);
}

static struct slot place_result(struct passing *passing, const struct layout *layout)
{
	struct need need =
		layout->is_by_reference ? (struct need){ NEED_MEMORY } : classify(passing, layout);

	passing->is_lost |= need.kind == NEED_UNKNOWN;
	passing->integers += need.kind == NEED_MEMORY;
	if (need.integers + need.floats != 1)
		return (struct slot){ IN_NOWHERE };
	return (struct slot){ need.integers ? IN_INTEGER_REGISTER : IN_FLOAT_REGISTER };
}

static uint64_t round_up(uint64_t number, uint64_t unit)
{
	return (number + unit - 1) / unit * unit;
}

static struct slot place_on_stack(struct passing *passing, const struct layout *layout)
{
	uint64_t alignment = layout->alignment > WORD_BYTES ? layout->alignment : WORD_BYTES;
	uint64_t offset = round_up(passing->stack_bytes, alignment);
	bool is_packed = layout->bytes % alignment;

	array_each(scalar, layout->scalars) {
		is_packed |= is_misaligned(scalar);
		/* Before version 18, LLVM splits an __int128 or aligns it to one word. */
		passing->is_lost |= passing->is_llvm && !layout->is_record &&
				    scalar->kind == SCALAR_INTEGER && scalar->bytes > WORD_BYTES;
	}
	passing->is_lost |=
		(is_packed && offset != passing->stack_bytes) || offset > MAX_STACK_BYTES;
	passing->stack_bytes = offset + round_up(layout->bytes, WORD_BYTES);
	return passing->is_lost ? (struct slot){ IN_NOWHERE } :
				  convention_stack_slot((int64_t)offset);
}

static struct slot place_argument(struct passing *passing, const struct layout *layout)
{
	static const struct layout address = { .bytes = WORD_BYTES, .alignment = WORD_BYTES };
	struct need need = { NEED_REGISTERS, .integers = 1 };
	struct slot slot = { IN_NOWHERE };

	if (layout->is_by_reference)
		layout = &address;
	else
		need = classify(passing, layout);
	passing->is_lost |= need.kind == NEED_UNKNOWN;
	if (passing->is_lost)
		return slot;
	if (need.kind != NEED_REGISTERS || passing->integers + need.integers > INTEGER_REGISTERS ||
	    passing->floats + need.floats > FLOAT_REGISTERS)
		return place_on_stack(passing, layout);
	if (need.integers)
		slot = (struct slot){ IN_INTEGER_REGISTER, passing->integers };
	else if (need.floats)
		slot = (struct slot){ IN_FLOAT_REGISTER, passing->floats };
	passing->integers += need.integers;
	passing->floats += need.floats;
	return slot;
}

static struct slot register_slot(uint64_t number)
{
	static const uint8_t integers[INTEGER_REGISTERS] = { DWARF_RDI, DWARF_RSI, DWARF_RDX,
							     DWARF_RCX, DWARF_R8,  DWARF_R9 };

	for (uint32_t i = 0; i < INTEGER_REGISTERS; i++)
		if (number == integers[i])
			return (struct slot){ IN_INTEGER_REGISTER, i };
	if (number - DWARF_XMM0 < FLOAT_REGISTERS)
		return (struct slot){ IN_FLOAT_REGISTER, (uint32_t)(number - DWARF_XMM0) };
	return (struct slot){ IN_NOWHERE };
}

static bool is_frame_register(uint64_t number)
{
	return number == DWARF_RBP || number == DWARF_RSP;
}

/* -fcf-protection adds endbr64, and -mfentry a call, which is a nop with -mnop-mcount. */
static size_t preamble_bytes(const uint8_t *code, size_t size)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa }, nop[] = { 0x0f, 0x1f, 0x44 };
	enum { CALL = 0xe8, CALL_BYTES = 5 };
	size_t at = 0;

	if (size >= sizeof(endbr64) && !memcmp(code, endbr64, sizeof(endbr64)))
		at += sizeof(endbr64);
	if (size - at >= CALL_BYTES && (code[at] == CALL || !memcmp(code + at, nop, sizeof(nop))))
		at += CALL_BYTES;
	return at;
}

const struct convention convention_x86_64 = { place_result, place_argument, register_slot,
					      is_frame_register, preamble_bytes };
