/*
 * What the instrumenter needs of a CPU to follow leaps. A leap is code that loads the stack pointer
 * and goes on elsewhere, as __builtin_longjmp, a hand-written longjmp and every unwinder do.
 * A system call that may confine the program, or start another, is found and probed in the same
 * way.
 */
#ifndef COLLECTOR_INSTRUMENT_ARCH_LEAP_H
#define COLLECTOR_INSTRUMENT_ARCH_LEAP_H

#include "collector/instrument/arch/image.h"
#include "collector/protocol/plan.h"

/*
 * The probe comes before the instruction at address. That is the load, whose operand the probe
 * works out, or on a CPU whose every instruction can be patched, the jump that follows.
 */
struct leap {
	uint64_t address;
	int32_t offset; /* from that to the stack pointer with which control lands */
	uint8_t kind;	/* an enum leap_kind */
	/* The instructions that a patch can displace; size is 0 if there are none. */
	uint8_t window_before, window_size;
	bool is_any_call; /* a system call whose number is not known */
};

/* Some code, which is usually one function. */
struct stretch {
	const uint8_t *code;
	uint64_t address, size;
};

/* The first offset from this one on whose bytes could be such an instruction, or else the size. */
uint64_t arch_next_possible_leap(struct stretch stretch, uint64_t from);

/*
 * Whether the instruction at this offset is a leap, or else stores the stack pointer, for which the
 * kind is LEAP_ANCHOR. Control runs straight to it from the offset run.
 */
bool arch_find_leap(struct stretch stretch, uint64_t run, uint64_t at, struct leap *leap);

/* code is the leap's instruction. The probe changes no register, flag or word of the red zone. */
void arch_write_leap_probe(struct image *image, const struct leap *leap, const uint8_t *code,
			   size_t size);

#endif
