/* The calling convention of aarch64, AAPCS64. Where compilers disagree, the answer is unknown. */
#include "common/symbols/convention.h"

#include <string.h>

enum { WORD_BYTES = 8, PAIR_BYTES = 16, REGISTERS = 8, MOST_MEMBERS = 4 };
enum { DWARF_X29 = 29, DWARF_SP = 31, DWARF_V0 = 64 };

struct need {
	enum { NEED_UNKNOWN, NEED_INTEGERS, NEED_FLOATS } kind;
	uint32_t registers;
	uint64_t bytes;
	enum { BY_WORD, BY_PAIR, BY_EITHER } alignment;
};

static const struct need for_address = { NEED_INTEGERS, 1, WORD_BYTES };

/* How many floats or short vectors of one size fill it, with no gap. 0 if it holds anything else.
 */
static uint32_t count_members(const struct layout *layout)
{
	const struct scalar *first = layout->scalars.items;
	uint32_t filled = 0;

	array_each(scalar, layout->scalars) {
		if ((scalar->kind != SCALAR_FLOAT && scalar->kind != SCALAR_VECTOR) ||
		    (scalar->kind == SCALAR_VECTOR && scalar->bytes != WORD_BYTES &&
		     scalar->bytes != PAIR_BYTES) ||
		    scalar->kind != first->kind || scalar->bytes != first->bytes ||
		    scalar->offset % first->bytes || scalar->offset / first->bytes >= MOST_MEMBERS)
			return 0;
		filled |= 1U << scalar->offset / first->bytes;
	}
	if (!filled || layout->bytes != first->bytes * (uint64_t)__builtin_popcount(filled))
		return 0;
	return (uint32_t)__builtin_popcount(filled);
}

/* A member's alignment counts, and that of the whole does not. DWARF does not tell them apart. */
static void set_alignment(struct need *need, const struct layout *layout)
{
	need->alignment = layout->alignment < PAIR_BYTES ? BY_WORD : BY_EITHER;
	array_each(scalar, layout->scalars)
		if (scalar->bytes == PAIR_BYTES && scalar->kind != SCALAR_BITS)
			need->alignment = BY_PAIR;
}

/* A vector of another length than Neon's may be one of SVE's, or be passed as an integer. */
static bool is_disputed(const struct passing *passing, const struct layout *layout)
{
	bool has_only_floats = true;

	array_each(scalar, layout->scalars) {
		if (scalar->kind == SCALAR_VECTOR && scalar->bytes != WORD_BYTES &&
		    scalar->bytes != PAIR_BYTES)
			return true;
		has_only_floats &= scalar->kind == SCALAR_FLOAT || scalar->kind == SCALAR_VECTOR;
	}
	return (layout->has_open_array && (has_only_floats || !layout->bytes)) ||
	       (layout->has_atomic && passing->is_llvm &&
		(layout->is_record || layout->scalars.count > 1));
}

static struct need classify(const struct passing *passing, const struct layout *layout)
{
	struct need need = { NEED_FLOATS, .bytes = layout->bytes };

	if (layout->is_by_reference)
		return for_address;
	if (is_disputed(passing, layout))
		return (struct need){ NEED_UNKNOWN };
	need.registers = count_members(layout);
	if (!need.registers && layout->bytes > PAIR_BYTES)
		return for_address;
	if (!need.registers) {
		need.kind = NEED_INTEGERS;
		need.registers = (uint32_t)(layout->bytes + WORD_BYTES - 1) / WORD_BYTES;
	}
	set_alignment(&need, layout);
	return need;
}

/* The address for a large result goes in x8, and so takes no argument's place. */
static struct slot place_result(struct passing *passing, const struct layout *layout)
{
	struct need need = classify(passing, layout);

	if (need.registers != 1)
		return (struct slot){ IN_NOWHERE };
	return (struct slot){ need.kind == NEED_FLOATS ? IN_FLOAT_REGISTER : IN_INTEGER_REGISTER };
}

/* Returns how many words are skipped after so many. */
static uint32_t gap_after(struct passing *passing, const struct need *need, uint64_t words)
{
	passing->is_lost |= need->alignment == BY_EITHER && words % 2;
	return need->alignment == BY_PAIR && words % 2;
}

static struct slot place_on_stack(struct passing *passing, const struct need *need)
{
	uint64_t word = passing->stack_bytes / WORD_BYTES;

	word += gap_after(passing, need, word);
	passing->stack_bytes = (word + (need->bytes + WORD_BYTES - 1) / WORD_BYTES) * WORD_BYTES;
	return convention_stack_slot((int64_t)word * WORD_BYTES);
}

/* Once one has not fitted in the registers of its kind, no later one gets any. */
static struct slot place_argument(struct passing *passing, const struct layout *layout)
{
	const struct need need = classify(passing, layout);
	uint32_t *used = need.kind == NEED_FLOATS ? &passing->floats : &passing->integers;
	struct slot slot = { need.kind == NEED_FLOATS ? IN_FLOAT_REGISTER : IN_INTEGER_REGISTER };

	passing->is_lost |= need.kind == NEED_UNKNOWN;
	if (need.kind == NEED_INTEGERS && need.registers && *used < REGISTERS - 1)
		*used += gap_after(passing, &need, *used);
	slot.index = *used;
	*used += need.registers;
	if (*used > REGISTERS) {
		*used = REGISTERS;
		slot = place_on_stack(passing, &need);
	}
	return passing->is_lost || !need.registers ? (struct slot){ IN_NOWHERE } : slot;
}

static struct slot register_slot(uint64_t number)
{
	if (number < REGISTERS)
		return (struct slot){ IN_INTEGER_REGISTER, (uint32_t)number };
	if (number - DWARF_V0 < REGISTERS)
		return (struct slot){ IN_FLOAT_REGISTER, (uint32_t)(number - DWARF_V0) };
	return (struct slot){ IN_NOWHERE };
}

static bool is_frame_register(uint64_t number)
{
	return number == DWARF_X29 || number == DWARF_SP;
}

/* bti, paciasp and the nops of -fpatchable-function-entry are all hints. */
static size_t preamble_bytes(const uint8_t *code, size_t size)
{
	size_t at = 0;

	for (uint32_t instruction; size - at >= sizeof(instruction); at += sizeof(instruction)) {
		memcpy(&instruction, code + at, sizeof(instruction));
		if ((instruction & 0xfffff01f) != 0xd503201f)
			break;
	}
	return at;
}

const struct convention convention_aarch64 = { place_result, place_argument, register_slot,
					       is_frame_register, preamble_bytes };
