/*
 * Tells a leap from the ordinary code that also sets the stack pointer: an epilogue, the end of a
 * variable-length array, or a switch between fibers, which saves the old pointer first. The probe
 * goes at the jump that ends a leap, where the stack pointer and the target are both at hand.
 */
#include "collector/instrument/arch/leap.h"

#include "collector/instrument/arch/aarch64/forms.h"

enum { EXECVE = 221, PRCTL = 167, SECCOMP = 277, EXECVEAT = 281, NUMBER_REGISTER = 8 };
enum { MOST_AFTER = 32, MOST_BEFORE = 64, MOST_TO_STORE = 8, STEP = WORD_BYTES_A64 };

#define NOWHERE UINT64_MAX

static uint32_t word_at(struct stretch stretch, uint64_t at)
{
	return a64_load(stretch.code + at);
}

static bool is_indirect_jump(uint32_t word)
{
	return is_register_branch(word) && !a64_field(word, 21, 1);
}

/* The offset of the instruction that comes before this one, if control falls through from there. */
static uint64_t before(struct stretch stretch, uint64_t at)
{
	uint32_t word = at >= STEP ? word_at(stretch, at - STEP) : A64_B;

	return is_long_branch(word) || is_register_branch(word) ? NOWHERE : at - STEP;
}

static uint64_t find_write(struct stretch stretch, uint64_t at, int number)
{
	for (int i = 0; i < MOST_BEFORE && (at = before(stretch, at)) != NOWHERE; i++)
		if (has_register(register_uses(word_at(stretch, at)).written, number))
			return at;
	return NOWHERE;
}

static bool copies_stack_pointer(uint32_t word)
{
	return is_add_immediate(word) && base_of(word) == SP && !immediate_of(word) &&
	       target_of(word) != SP && target_of(word) != FRAME_POINTER;
}

/* libgcc's unwinder adds x4 to the stack pointer, and from version 14, x5. */
static bool is_unwinders(uint32_t word)
{
	return (word & ~(1U << 16)) == 0x8b2463ff;
}

static bool loads_stack_pointer(uint32_t word)
{
	return is_unwinders(word) || (is_add_immediate(word) && target_of(word) == SP &&
				      base_of(word) != SP && base_of(word) != FRAME_POINTER);
}

static uint64_t find_stack_load(struct stretch stretch, uint64_t at)
{
	for (int i = 0; i < MOST_AFTER && (at = before(stretch, at)) != NOWHERE; i++)
		if (loads_stack_pointer(word_at(stretch, at)))
			return at;
	return NOWHERE;
}

/* The stack pointer is copied here, and the copy is soon stored. */
static bool stores_stack_pointer(struct stretch stretch, uint64_t at)
{
	const int copy = target_of(word_at(stretch, at));

	if (!copies_stack_pointer(word_at(stretch, at)))
		return false;
	for (int i = 0; i < MOST_TO_STORE && (at += STEP) + STEP <= stretch.size; i++) {
		uint32_t word = word_at(stretch, at);
		struct register_uses uses = register_uses(word);

		if (is_memory_access(word) && base_of(word) != copy &&
		    has_register(uses.read, copy))
			return true;
		if (has_register(uses.written, copy) && !has_register(uses.read, copy))
			break;
	}
	return false;
}

uint64_t arch_next_possible_leap(struct stretch stretch, uint64_t from)
{
	for (uint64_t at = from + -(stretch.address + from) % STEP; at + STEP <= stretch.size;
	     at += STEP) {
		uint32_t word = word_at(stretch, at);

		if (is_system_call(word) || stores_stack_pointer(stretch, at) ||
		    (is_indirect_jump(word) && find_stack_load(stretch, at) != NOWHERE))
			return at;
	}
	return stretch.size;
}

static bool has_saved_stack_pointer(struct stretch stretch, uint64_t at)
{
	for (int i = 0; i < MOST_BEFORE && (at = before(stretch, at)) != NOWHERE; i++)
		if (copies_stack_pointer(word_at(stretch, at)))
			return true;
	return false;
}

/* Where a register's value has come from. */
enum origin {
	FROM_UNKNOWN,
	FROM_SUM,    /* as a switch statement's target has */
	FROM_SPILL,  /* it was stored in the function's own frame */
	FROM_BUFFER, /* it was stored anywhere else */
};

/* Other arithmetic leaves an origin as it is, since a saved pointer is often mixed with a secret.
 */
static enum origin origin_of(struct stretch stretch, uint64_t at, int number)
{
	for (int i = 0; i < MOST_BEFORE && (at = find_write(stretch, at, number)) != NOWHERE; i++) {
		uint32_t word = word_at(stretch, at);

		if (is_memory_access(word))
			return base_of(word) == SP || base_of(word) == FRAME_POINTER ? FROM_SPILL :
										       FROM_BUFFER;
		if (is_add_register(word))
			return FROM_SUM;
		number = is_move(word) ? second_of(word) : base_of(word);
		if (number == SP || !has_register(register_uses(word).read, number))
			break;
	}
	return FROM_UNKNOWN;
}

static bool judge_jump(struct stretch stretch, uint64_t at, struct leap *leap)
{
	const uint64_t load = find_stack_load(stretch, at);
	const uint32_t jump = word_at(stretch, at);
	const bool returns = a64_field(jump, 22, 1);

	if (load == NOWHERE)
		return false;
	leap->kind = returns || is_unwinders(word_at(stretch, load)) ? LEAP_RETURN : LEAP_BACK;
	if (is_unwinders(word_at(stretch, load)))
		return true;
	if (has_saved_stack_pointer(stretch, load))
		return false;
	if (origin_of(stretch, load, base_of(word_at(stretch, load))) == FROM_BUFFER)
		return true;
	/* An epilogue goes on to free its frame. */
	return find_write(stretch, at, SP) == load &&
	       origin_of(stretch, at, base_of(jump)) != FROM_SUM;
}

static bool judge_system_call(struct stretch stretch, uint64_t run, uint64_t at, struct leap *leap)
{
	const uint64_t set = find_write(stretch, at, NUMBER_REGISTER);
	const uint32_t word = set == NOWHERE || set < run ? 0 : word_at(stretch, set);
	const uint32_t number = a64_field(word, 5, 16);

	leap->kind = LEAP_INTO_KERNEL;
	leap->is_any_call = (word & 0x7fe00000) != 0x52800000; /* movz */
	return leap->is_any_call || number == PRCTL || number == SECCOMP || number == EXECVE ||
	       number == EXECVEAT;
}

bool arch_find_leap(struct stretch stretch, uint64_t run, uint64_t at, struct leap *leap)
{
	*leap = (struct leap){ .address = stretch.address + at, .kind = LEAP_ANCHOR };
	if (at + STEP > stretch.size || leap->address % STEP)
		return false;
	if (is_system_call(word_at(stretch, at)))
		return judge_system_call(stretch, run, at, leap);
	return is_indirect_jump(word_at(stretch, at)) ? judge_jump(stretch, at, leap) :
							stores_stack_pointer(stretch, at);
}
