/*
 * How a thread tells of what its calls allocate, wait for, count and are given.
 *
 * Most of that is too frequent for a pause, and goes as a note: some MESSAGE_OPERAND cells, and
 * then one whose argument is an address. A note takes the latest operands, so one from a signal
 * handler can come in between. The last operand is always the low bits of the ticks. The others
 * are:
 *
 *   MESSAGE_ALLOCATED    the block's size. The ticks are from after the allocation.
 *   MESSAGE_FREED        none. The ticks are from before it was freed.
 *   MESSAGE_WAIT_BEGINS  the lock's identity; its owner's tid or 0, above its enum lock_kind.
 *   MESSAGE_WAIT_ENDS    for a condition, its mutex's address and identity, and else zeroes; then
 *                        how many of the ticks were contention, or ALL_CONTENTION.
 *   MESSAGE_RELEASED     none. Only a lock that others wait for is noted.
 */
#ifndef COLLECTOR_PROTOCOL_MEASURES_H
#define COLLECTOR_PROTOCOL_MEASURES_H

#include "collector/machine/machine.h"

#include <stdint.h>

enum { OPERAND_BITS = 54, NOTE_OPERANDS = 4 };

#define ALL_CONTENTION ((UINT64_C(1) << OPERAND_BITS) - 1)

/* What a session records beside calls. */
enum { WANTS_ALLOCATIONS = 1, WANTS_LOCKS = 2 };

/* What a function of an allocator does, and so what its arguments are. */
enum allocator_role {
	ROLE_NONE,
	ROLE_ALLOCATES,		/* size */
	ROLE_ALLOCATES_ALIGNED, /* alignment, size */
	ROLE_ALLOCATES_ARRAY,	/* count, size */
	ROLE_ALLOCATES_INTO,	/* where the block goes, alignment, size */
	ROLE_REALLOCATES,	/* block, size */
	ROLE_FREES,		/* block */
};

/* As libvsp numbers its subjects. */
enum lock_kind { LOCK_MUTEX, LOCK_RWLOCK, LOCK_SEMAPHORE, LOCK_CONDITION, LOCK_KINDS };

/* An identity is a module's number, a link-time address there, and whether that is the lock itself.
 * If not, it follows the call that first used it. */
enum { IDENTITY_ADDRESS_BITS = 35 };

static inline uint64_t lock_identity(uint32_t module, uint64_t address, int is_variable)
{
	return address >> IDENTITY_ADDRESS_BITS ?
		       0 :
		       ((uint64_t)module << IDENTITY_ADDRESS_BITS | address) << 1 | !!is_variable;
}

/*
 * The kernel's counters of a thread. Nothing that they count is as quick as SHORT_WINDOW_NS. So if
 * a probe reads them whenever that long has passed, each event goes to the call that was open.
 *
 * MESSAGE_COUNTED has a counter above how much it has risen. MESSAGE_SHORT_WINDOW has how long the
 * reading took above the ticks from the last sync to its end. The window begins so far back that
 * only a short one is left of it.
 */
enum usage_counter {
	USAGE_MINOR_FAULTS,
	USAGE_MAJOR_FAULTS,
	USAGE_VOLUNTARY_SWITCHES,
	USAGE_INVOLUNTARY_SWITCHES,
	USAGE_COUNTERS
};

enum { SHORT_WINDOW_NS = 400, USAGE_RISE_BITS = 48 };

enum {
	INTEGER_ARGUMENTS = MACHINE_INTEGER_ARGUMENTS,
	FLOAT_ARGUMENTS = 8,
	STACK_ARGUMENTS = 15,
	MOST_STRINGS = 7,
	STRING_MAX_BYTES = 512,
};

/* What a function's stub tells the runtime to copy. */
enum {
	/* Below these is a bit for each integer register and then each word of the stack that is a
	   string. */
	CAPTURE_STACK_SHIFT = INTEGER_ARGUMENTS + STACK_ARGUMENTS, /* how many words */
	CAPTURE_RESULT = 1 << (CAPTURE_STACK_SHIFT + 4),
	CAPTURE_STRING_RESULT = CAPTURE_RESULT << 1,
};

/*
 * A call's arguments, or its result in the first of each kind of register. Each string that was
 * asked for follows, as two bytes of length and its bytes.
 */
struct message_values {
	uint64_t ticks;
	uint64_t frame; /* where its return address is */
	uint64_t words[INTEGER_ARGUMENTS + STACK_ARGUMENTS];
	uint64_t floats[FLOAT_ARGUMENTS];
};

/* In place of a length, and added to one. */
enum { STRING_UNREADABLE = 0xffff, STRING_IS_CUT = 0x8000 };

#endif
