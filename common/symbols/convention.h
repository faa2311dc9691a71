/* A CPU's calling convention for C and C++. */
#ifndef COMMON_SYMBOLS_CONVENTION_H
#define COMMON_SYMBOLS_CONVENTION_H

#include "common/symbols/layout.h"
#include "common/symbols/signature.h"

struct slot {
	enum value_place place;
	uint32_t index;
};

/* What the arguments so far have used up. Start from zeroes, but for is_llvm. */
struct passing {
	bool is_llvm; /* it departs from the ABI in a few cases */
	bool is_lost; /* an argument went by an unknown rule, so the places of the rest are unknown
		       */
	uint32_t integers, floats;
	uint64_t stack_bytes;
};

struct convention {
	/* Call this first, unless the result is void. A slot means something only for a scalar. */
	struct slot (*place_result)(struct passing *passing, const struct layout *layout);
	struct slot (*place_argument)(struct passing *passing, const struct layout *layout);
	/* By DWARF's number. IN_NOWHERE unless arguments are passed in it. */
	struct slot (*register_slot)(uint64_t number);
	bool (*is_frame_register)(uint64_t number);
	/* The length of the marks and hooks that begin a function, which change no argument. */
	size_t (*preamble_bytes)(const uint8_t *code, size_t size);
};

extern const struct convention convention_aarch64, convention_x86_64;

enum { MAX_STACK_BYTES = 1 << 30 };

/* By its offset from the canonical frame address, where the arguments on the stack begin. */
static inline struct slot convention_stack_slot(int64_t offset)
{
	if (offset < 0 || offset > MAX_STACK_BYTES || offset % (int)sizeof(uint64_t))
		return (struct slot){ IN_NOWHERE };
	return (struct slot){ IN_STACK, (uint32_t)((uint64_t)offset / sizeof(uint64_t)) };
}

#endif
