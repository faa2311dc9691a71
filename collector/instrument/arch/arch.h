/*
 * All that the instrumenter needs of one kind of CPU: what an instruction does, and how a stub is
 * written. Each CPU has a folder here that defines these.
 */
#ifndef COLLECTOR_INSTRUMENT_ARCH_ARCH_H
#define COLLECTOR_INSTRUMENT_ARCH_ARCH_H

#include "collector/instrument/arch/image.h"

#include <stdbool.h>

struct arch {
	const char *refusal; /* of a binary for another CPU */
	uint16_t elf_machine;
	uint8_t patch_bytes;	   /* of the jump to a stub */
	uint8_t relay_bytes;	   /* of a relay, or 0 if the CPU needs none */
	uint8_t landing_pad_bytes; /* of the instruction that may have to stay first in a function
				    */
	uint8_t instruction_alignment, function_alignment, linker_stub_alignment;
	/* By DWARF's numbers. At a call, the CFA is the stack pointer plus call_bytes. */
	uint8_t stack_register, return_column;
	uint8_t call_bytes;
	/* Masks, by the numbers of arch_register_use. */
	uint32_t argument_registers, result_registers, kept_registers;
	bool hides_epilogues; /* unwind tables may leave a frame up after its function has freed it
			       */

	/* A CPU that has no need of one of these leaves it NULL. */

	/*
	 * A moved call returns to where the CPU does not expect it to, which costs as much as many
	 * counters. A relay is a short call that takes the moved one's last bytes in the function,
	 * and leads back to the stub. Written just before the moved call, this goes by the relay if
	 * the entry is patched.
	 */
	void (*write_relayed)(struct image *image, uint64_t entry, uint64_t relay);
	/* Undo this instruction, which has signed the return address. */
	void (*write_unsigning)(struct image *image, const uint8_t *code);
	/*
	 * Stand in for this call or jump by a register: go to the stub if the register holds what
	 * the slot does, and else where it leads. With this, a slot's loads are left as they are.
	 */
	void (*write_checked_jump)(struct image *image, const uint8_t *code, uint64_t slot,
				   uint32_t stub);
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
	REFERENCE_PART,	   /* takes a part of an address, which later instructions complete */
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
	bool pops, pushes, is_landing_pad, is_padding;
	bool signs;	 /* the return address */
	bool reads_link; /* the return address, from a register or a frame record, for its own use
			  */
	bool reads_scratch; /* a register that a probe overwrites, as its function got it */
	bool shifts_stack; /* by an amount that is known only as it runs, as for alloca or alignment
			    */
	bool reaches_far;  /* a REFERENCE_CODE that could be pointed at a stub instead */
	/* Registers' numbers plus 1, or 0: the one that it adds another to, and that it jumps by.
	 */
	uint8_t sum_register, jump_register;
};

/* Cached verdicts are good only for the decoder that made them. */
uint64_t arch_decoder_version(void);

/* code has size bytes, and is at address. False if it does not begin with an instruction. */
bool arch_decode(const uint8_t *code, size_t size, uint64_t address,
		 struct instruction *instruction);

/* A switch's table. Each entry is a distance from the base, shifted down. */
struct jump_table {
	uint64_t address, base;
	uint8_t entry_bytes, shift;
	bool is_signed;
};

/* What a routine's earlier instructions have done. Start from zeroes, at its first. */
struct trail {
	struct jump_table table; /* that the last one jumps by; entry_bytes is 0 if none is known */
	uint64_t values[32];	 /* the rest is the CPU's own */
	uint8_t forms[32];
	uint32_t flags;
};

/*
 * arch_decode, for a routine's instructions in order. It also tells of a reference that several of
 * them build. That is a guess, since control may come from elsewhere.
 */
bool arch_decode_next(struct trail *trail, const uint8_t *code, size_t size, uint64_t address,
		      struct instruction *instruction);

/* The CFA is cfa_register plus cfa_offset there. */
bool arch_touches_return_address(const struct instruction *instruction, int cfa_register,
				 int64_t cfa_offset);

/* Whether its only use of memory is to read one word, so that it could read a copy instead. */
bool arch_only_reads_word(const uint8_t *code, size_t size);

/*
 * Whether an instruction that refers to a slot could be pointed at a stub in its place: it is a
 * call or a jump through the slot, or loads it into the register that *loaded is then set to.
 */
bool arch_can_bypass_slot(const uint8_t *code, size_t size, int *loaded);

/* What an instruction does with the value in a register, apart from the calling convention. */
enum register_use {
	USE_NONE,
	USE_GOES_THERE, /* by a call or a jump */
	USE_COPIES,	/* into the register that *copy is set to */
	USE_OTHER,
	USE_OVERWRITES, /* without reading it */
};

enum register_use arch_register_use(const uint8_t *code, size_t size, int number, int *copy);

/*
 * A stub is a head or a counter or both, then its body: the instructions that it stands in for, and
 * a jump to those after them. A counter's slow path comes last.
 */
enum stub_head {
	HEAD_PLAIN,
	HEAD_WITH_SITE, /* when counting: it must be called from a return site, as every probe is */
	HEAD_WITH_TRIGGERS,
	HEAD_WITH_SITE_AND_TRIGGERS,
};

/* What is to be filled in once the rest of a stub has been written. */
struct stub_places {
	uint32_t start, counter, body;
	uint32_t id, cache;
	bool has_head;
	uint32_t to_body, to_renew, to_check,
		to_head[4]; /* each the end of a distance to there, or 0 */
};

void arch_begin_image(struct image *image);
struct stub_places arch_begin_stub(struct image *image, uint32_t id);
/* Hands the call to the runtime's probe. */
void arch_write_head(struct image *image, struct stub_places *stub, enum stub_head head);
/* Before a probe: has the runtime call the rest of the stub, for an allocator with this role. */
void arch_write_allocator(struct image *image, struct stub_places *stub, uint32_t role);
/* After a probe: has the runtime copy what these CAPTURE_ bits say. */
void arch_write_capture(struct image *image, struct stub_places *stub, uint32_t what);
/*
 * In place of a counted function's head: counts a call from the one caller that this cache word
 * holds, and leaves any other to the head, which then comes last.
 */
void arch_write_cached_counter(struct image *image, struct stub_places *stub, uint32_t cache,
			       bool may_be_removed);
/* Adds 1 to the thread's counter for the id. If it may be removed, it checks for that at times. */
void arch_write_counter(struct image *image, struct stub_places *stub, bool may_be_removed);
void arch_end_stub(struct image *image, const struct stub_places *stub);

/*
 * Write the instruction that was at address. Returns its size, or 0 if there is none. If link is
 * not NULL, it is a branch or a use of a slot that is to lead to a stub instead, and *link is set
 * for arch_link.
 */
size_t arch_write_moved(struct image *image, const uint8_t *code, size_t size, uint64_t address,
			uint32_t *link);
/* Write an instruction that reads the return address, so that it sees through a return site. */
void arch_write_true_read(struct image *image, const uint8_t *code, size_t size);
/* A stub's start that may be called through a pointer. */
void arch_write_landing_pad(struct image *image);
void arch_write_slot_jump(struct image *image, uint64_t slot);
void arch_write_stub_jump(struct image *image, uint32_t stub);
void arch_link(struct image *image, uint32_t link, uint32_t stub);
void arch_write_jump(struct image *image, uint64_t target);

#endif
