/* Finds the general registers that an aarch64 instruction uses, by its class of encodings. */
#include "collector/instrument/arch/aarch64/forms.h"
#include "collector/instrument/arch/arch.h"

/* In most fields, 31 is the zero register. */
static uint32_t at(uint32_t word, int low)
{
	return 1U << a64_field(word, low, 5) & ~(1U << ZERO);
}

static uint32_t at_or_stack(uint32_t word, int low)
{
	return 1U << a64_field(word, low, 5);
}

static bool bit(uint32_t word, int number)
{
	return word >> number & 1;
}

static struct register_uses of_immediate(uint32_t word)
{
	enum { ADD = 2, TAGS, LOGICAL, MOVE_WIDE, BITFIELD, EXTRACT };
	uint32_t operation = a64_field(word, 29, 2), target = at(word, 0);

	switch (a64_field(word, 23, 3)) {
	case ADD:
	case TAGS:
		return (struct register_uses){ at_or_stack(word, 5),
					       bit(word, 29) ? target : at_or_stack(word, 0) };
	case LOGICAL:
		return (struct register_uses){ at(word, 5),
					       operation == 3 ? target : at_or_stack(word, 0) };
	case MOVE_WIDE:
		return (struct register_uses){ operation == 3 ? target : 0, target };
	case BITFIELD:
		return (struct register_uses){ at(word, 5) | (operation == 1 ? target : 0),
					       target };
	case EXTRACT:
		return (struct register_uses){ operation == 3 ? 0 : at(word, 5) | at(word, 16),
					       target };
	default:
		return (struct register_uses){ 0, target };
	}
}

static struct register_uses of_register(uint32_t word)
{
	enum { COMPARES = 2, OTHERS = 6 };
	uint32_t both = at(word, 5) | at(word, 16), target = at(word, 0);

	if ((word & 0x1f200000) == 0x0b200000) /* extended, which may name the stack pointer */
		return (struct register_uses){ at_or_stack(word, 5) | at(word, 16),
					       bit(word, 29) ? target : at_or_stack(word, 0) };
	if (!bit(word, 28))
		return (struct register_uses){ both, target };
	if (bit(word, 24))
		return (struct register_uses){ both | at(word, 10), target };
	if (a64_field(word, 21, 3) == COMPARES)
		return (struct register_uses){ bit(word, 11) ? at(word, 5) : both };
	/* One source. Those that sign or authenticate, with bit 16, change their target. */
	if ((word & 0xffffe000) == 0xdac10000) /* with a modifier, which may be the stack pointer */
		return (struct register_uses){ at_or_stack(word, 5) | target, target };
	if (a64_field(word, 21, 3) == OTHERS && bit(word, 30))
		return (struct register_uses){ at(word, 5) | (bit(word, 16) ? target : 0), target };
	return (struct register_uses){ both, target };
}

static struct register_uses of_vector(uint32_t word)
{
	enum { FROM_GENERAL = 1 << 2 | 1 << 3 | 1 << 7, DUP = 1, INS = 3, SMOV = 5, UMOV = 7 };
	const struct register_uses reads = { at(word, 5) }, writes = { 0, at(word, 0) };
	uint32_t copy = (word & 0xbfe08400) == 0x0e000400 ? a64_field(word, 11, 4) : 0;

	if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000)
		return bit(FROM_GENERAL, (int)a64_field(word, 16, 3)) ? reads : writes;
	if (copy == DUP || copy == INS)
		return reads;
	return copy == SMOV || copy == UMOV ? writes : (struct register_uses){ 0 };
}

static struct register_uses transfer(uint32_t word, uint32_t data, bool loads, bool moves_base)
{
	uint32_t base = at_or_stack(word, 5), general = bit(word, 26) ? 0 : data;

	return (struct register_uses){ base | (loads ? 0 : general),
				       (moves_base ? base : 0) | (loads ? general : 0) };
}

static struct register_uses of_single(uint32_t word)
{
	enum { ATOMIC, BY_REGISTER = 2 };
	bool is_prefetch = a64_field(word, 30, 2) == 3 && a64_field(word, 22, 2) == 2;
	bool is_odd = !bit(word, 24) && bit(word, 21), loads = a64_field(word, 22, 2);
	uint32_t mode = a64_field(word, 10, 2);
	struct register_uses uses;

	if (is_odd && mode != BY_REGISTER)
		uses = transfer(word, at(word, 0), true, mode == 3);
	else
		uses = transfer(word, is_prefetch ? 0 : at(word, 0), loads,
				!bit(word, 24) && mode % 2);
	uses.read |= is_odd && (mode == ATOMIC || mode == BY_REGISTER) ? at(word, 16) : 0;
	return uses;
}

/* The register at bit 16 is a store's status, or what a swap expects and finds. */
static struct register_uses of_exclusive(uint32_t word)
{
	bool is_swap = bit(word, 21) && (bit(word, 23) || !bit(word, 31));
	struct register_uses uses =
		transfer(word, at(word, 0) | at(word, 10), bit(word, 22) && !is_swap, false);

	uses.read |= is_swap ? at(word, 16) : 0;
	uses.written |= at(word, 16);
	return uses;
}

static struct register_uses of_memory(uint32_t word)
{
	struct register_uses uses;

	if (is_literal_load(word))
		return (struct register_uses){ 0,
					       bit(word, 26) || word >> 30 == 3 ? 0 : at(word, 0) };
	switch (a64_field(word, 28, 2)) {
	case 0:
		if (!bit(word, 26))
			return of_exclusive(word);
		uses = transfer(word, 0, false, bit(word, 23));
		uses.read |= bit(word, 23) ? at(word, 16) : 0;
		return uses;
	case 1:
		return transfer(word, at(word, 0), !bit(word, 21) && a64_field(word, 22, 2), false);
	case 2:
		return transfer(word, at(word, 0) | at(word, 10), bit(word, 22), bit(word, 23));
	default:
		return of_single(word);
	}
}

static struct register_uses of_control(uint32_t word)
{
	if (is_register_branch(word))
		return (struct register_uses){ at(word, 5) |
					       (bit(word, 24) ? at_or_stack(word, 0) : 0) };
	if (conditional_bits(word))
		return (struct register_uses){ word >> 24 == 0x54 ? 0 : at(word, 0) };
	if ((word & 0xffc00000) != 0xd5000000)
		return (struct register_uses){ 0 };
	return bit(word, 21) ? (struct register_uses){ 0, at(word, 0) } :
			       (struct register_uses){ at(word, 0) };
}

/* dup, insr and cpy, which bring a general register into a scalable vector. */
static bool spreads_register(uint32_t word)
{
	return (word & 0xff3bfc00) == 0x05203800 || (word & 0xff3fe000) == 0x0528a000;
}

struct register_uses register_uses(uint32_t word)
{
	if (spreads_register(word))
		return (struct register_uses){ at(word, 5) };
	if (is_memory_access(word))
		return of_memory(word);
	if (a64_field(word, 26, 3) == 4)
		return of_immediate(word);
	if (a64_field(word, 26, 3) == 5)
		return of_control(word);
	if (a64_field(word, 25, 3) == 5)
		return of_register(word);
	return a64_field(word, 25, 3) == 7 ? of_vector(word) : (struct register_uses){ 0 };
}

/* Whatever reads the return address can be given another, but not what takes the place of it. */
bool arch_only_reads_word(const uint8_t *code, size_t size)
{
	uint32_t word = size < WORD_BYTES_A64 ? 0 : a64_load(code);

	return !is_add_immediate(word) || base_of(word) == LINK;
}

/* A call by x30 would lose its target to the bl that replaces it. */
bool arch_can_bypass_slot(const uint8_t *code, size_t size, int *loaded)
{
	uint32_t word = size < WORD_BYTES_A64 ? 0 : a64_load(code);

	*loaded = target_of(word);
	return is_word_load(word) || word >> 24 == 0x58 ||
	       ((is_plain(word, A64_BR) || is_plain(word, A64_BLR)) && base_of(word) < LINK);
}

enum register_use arch_register_use(const uint8_t *code, size_t size, int number, int *copy)
{
	uint32_t word = size < WORD_BYTES_A64 ? 0 : a64_load(code);
	struct register_uses uses = register_uses(word);

	if (is_register_branch(word) && base_of(word) == number)
		return is_plain(word, A64_RET) ? USE_OTHER : USE_GOES_THERE;
	if (has_register(uses.written, number))
		return USE_OVERWRITES;
	if (!has_register(uses.read, number))
		return USE_NONE;
	*copy = target_of(word);
	return is_move(word) ? USE_COPIES : USE_OTHER;
}
