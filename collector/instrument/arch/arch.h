/*
 * All that the instrumenter needs of one kind of CPU: what an instruction does, and how a stub is
 * written. Each CPU has a folder here that defines these.
 */
#ifndef COLLECTOR_INSTRUMENT_ARCH_ARCH_H
#define COLLECTOR_INSTRUMENT_ARCH_ARCH_H

#include "collector/instrument/arch/image.h"

#include <stdbool.h>

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t patch_bytes;	   /* of the jump to a stub */
	uint8_t landing_pad_bytes; /* of the instruction that may have to stay first in a function
				    */
	uint8_t function_alignment, linker_stub_alignment;
	/* By DWARF's numbers. At a call, the CFA is the stack pointer plus call_bytes. */
	uint8_t stack_register, frame_register, return_column;
	uint8_t call_bytes;
};

extern const struct arch arch;

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a jump on a condition */
	FLOW_END,    /* a return, or a trap */
};

/* What an instruction does with an address that it holds relative to its own. */
enum reference {
	REFERENCE_NONE,
	REFERENCE_CODE,	   /* goes there */
	REFERENCE_SLOT,	   /* goes to the address that is stored there */
	REFERENCE_ADDRESS, /* takes the address itself */
	REFERENCE_MOVE,	   /* loads or stores it */
	REFERENCE_DATA,	   /* uses it in any other way */
};

enum mobility { MOVES_NEVER, MOVES_IF_LAST, MOVES_ALWAYS };

enum { REGISTER_NONE = -1 };

struct instruction {
	uint8_t size;
	enum flow flow;
	enum reference reference;
	enum mobility mobility; /* into a stub */
	uint64_t target;	/* of the reference */
	uint64_t constant;	/* an operand that is wide enough to be an address, or 0 */
	int base; /* the stack or frame register, if it uses memory at an offset from it */
	int64_t offset;
	uint32_t frame_bytes; /* by which it moves the stack pointer down */
	bool pops, is_landing_pad, is_padding;
};

/* Cached verdicts are good only for the decoder that made them. */
uint64_t arch_decoder_version(void);

/* code has size bytes, and is at address. False if it does not begin with an instruction. */
bool arch_decode(const uint8_t *code, size_t size, uint64_t address,
		 struct instruction *instruction);

/* The CFA is cfa_register plus cfa_offset there. */
bool arch_touches_return_address(const struct instruction *instruction, int cfa_register,
				 int64_t cfa_offset);

/* A stub is its head, which runs the probe, the instructions that it stands in for, and a jump. */
void arch_begin_image(struct image *image);
/* Returns the stub's offset. */
uint32_t arch_write_head(struct image *image, uint32_t id, bool has_triggers);
/* Write the instruction that was at address. Returns its size, or 0 if there is none. */
size_t arch_write_moved(struct image *image, const uint8_t *code, size_t size, uint64_t address);
void arch_write_jump(struct image *image, uint64_t target);

#endif
