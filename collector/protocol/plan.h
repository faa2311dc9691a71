/*
 * A plan tells the runtime how to put binary probes or counters into one module. It is a struct
 * plan, then its patches, its stubs, its fix-ups, its image and its origins, and holds link-time
 * addresses only, so that it serves wherever the module is loaded.
 *
 * The image is the code of all stubs, to be placed near the module. It begins with the words of
 * enum image_word, and the word before it is the counters' key (counters.h in the runtime). A
 * fix-up is an offset in it at which something depends on where things lie. Each CPU's stubs.h says
 * how.
 *
 * Each byte of the image has an origin: the offset, from its stub's address, of the instruction
 * that it stands in for; plus ORIGIN_PUSH for each push that the stub has not undone there; plus
 * ORIGIN_OURS if it is part of the probe or the counter. ORIGIN_BELOW_RED_ZONE takes the place of
 * the pushes where a stub has moved the stack pointer by BELOW_RED_ZONE_WORDS.
 */
#ifndef COLLECTOR_PROTOCOL_PLAN_H
#define COLLECTOR_PROTOCOL_PLAN_H

#include "collector/machine/machine.h"

#include <stdbool.h>
#include <stdint.h>

enum { PATCH_MAX_BYTES = 19, ORIGIN_OURS = 32, ORIGIN_PUSH = 64 };
enum { ORIGIN_BELOW_RED_ZONE = 3 * ORIGIN_PUSH, BELOW_RED_ZONE_WORDS = 17 };

static inline uint32_t origin_stack_bytes(uint8_t origin)
{
	return origin >= ORIGIN_BELOW_RED_ZONE ? BELOW_RED_ZONE_WORDS * sizeof(uint64_t) :
						 origin / ORIGIN_PUSH * (size_t)MACHINE_PUSH_BYTES;
}

/* All but IMAGE_CPUS_OWN are the addresses of the runtime's routines. */
enum image_word {
	IMAGE_PROBE,
	IMAGE_TRIGGER_PROBE,
	IMAGE_RENEW_COUNTERS,	   /* clears the zero flag if the counter is to be tried again */
	IMAGE_CHECK_COUNTER,	   /* sees whether the counter that called it is still wanted */
	IMAGE_TRUE_RETURN_ADDRESS, /* replaces a return site by the address that it leads to */
	IMAGE_LEAP,
	IMAGE_ALLOCATOR, /* calls the rest of the stub as a function */
	IMAGE_CAPTURE,
	IMAGE_CPUS_OWN, /* as the CPU's stubs.h says */
	IMAGE_WORDS,
};

struct plan {
	uint64_t patches, stubs, fixups, image_bytes;
	uint64_t counters; /* one more than the highest id that its stubs count under, or 0 */
	uint64_t caches;   /* writable words that its stubs need, before the image and the counters'
			      key */
	uint64_t code_sum; /* of the pages that have patches, as the file has them */
};

enum patch_kind {
	PATCH_ENTRY,	       /* a function's first bytes become a jump to the stub */
	PATCH_ENTRY_AND_RELAY, /* and its last become a call back to it; see struct arch */
	PATCH_BRANCH,	       /* a call or a jump is pointed at the stub */
	PATCH_ENTRY_KEPT, /* an entry whose jump must stay, since its stub makes a library call or a
			     leap */
	PATCH_SLOT_USE,	  /* a call, jump or load through an import's slot is pointed at the stub */
	PATCH_STUB_ONLY,  /* changes nothing, but names the stub that those lead to */
	PATCH_READ, /* a read of the return address becomes a jump to the stub; these come last */
	PATCH_LEAP, /* the same for a leap, which gets a hidden probe */
};

/* What the hidden probe of a leap has to tell. */
enum leap_kind {
	LEAP_BACK,	  /* control goes back to a place that was saved, as by longjmp */
	LEAP_ON,	  /* it goes on in a function further up, as for an exception */
	LEAP_RETURN,	  /* the same, by an address that it pops, which may be a return site */
	LEAP_ANCHOR,	  /* a place is being saved, as by setjmp */
	LEAP_TO_BUFFER,	  /* the function's first argument is a jmp_buf, which it jumps to */
	LEAP_INTO_KERNEL, /* no jump, but a system call that may install a filter or start a program
			   */
};

struct patch {
	uint64_t address;
	uint32_t stub; /* its offset in the image */
	uint32_t id;   /* of an entry's function; in a trace, ids rise through a plan */
	uint8_t kind, size;
	uint8_t body; /* the offset in the stub of the instructions that it stands in for */
	uint8_t original[PATCH_MAX_BYTES]; /* those instructions; checked before patching */
};

/* Its stub begins with a probe or a counter, and goes on at the body. */
static inline bool patch_has_head(const struct patch *patch)
{
	return patch->kind == PATCH_ENTRY || patch->kind == PATCH_ENTRY_AND_RELAY ||
	       patch->kind == PATCH_ENTRY_KEPT || patch->kind == PATCH_STUB_ONLY;
}

/* Whether a stub can lie so far from its patch. Its way back starts a little further on. */
static inline bool patch_reaches(int64_t distance)
{
	const int64_t most = MACHINE_JUMP_REACH_BYTES - 1024;

	return distance >= -most && distance <= most;
}

/* The bytes that two versions of a patch's code differ in. size is 0 if they are the same. */
struct change {
	uint8_t offset, size;
};

static inline struct change patch_change(const struct patch *patch, const uint8_t *code)
{
	uint8_t first = 0, end = patch->size;

	while (first < end && code[first] == patch->original[first])
		first++;
	while (first < end && code[end - 1] == patch->original[end - 1])
		end--;
	return (struct change){ first, (uint8_t)(end - first) };
}

/* Whether a change at this address lies on both sides of a multiple of block_bytes. */
static inline bool change_straddles(struct change change, uint64_t address, uint64_t block_bytes)
{
	return (address + change.offset) % block_bytes + change.size > block_bytes;
}

/* What a word, at a link-time address that is a multiple of 8, adds to a sum of code. */
static inline uint64_t code_term(uint64_t word, uint64_t address)
{
	return word * (address * UINT64_C(0x9e3779b97f4a7c15) + 1);
}

static inline uint64_t code_sum(const uint64_t *words, uint64_t address, uint64_t bytes)
{
	uint64_t sum = 0;

	for (uint64_t i = 0; i < bytes / sizeof(*words); i++)
		sum += code_term(words[i], address + i * sizeof(*words));
	return sum;
}

/* They are in the order of the image. */
struct stub {
	uint64_t address; /* of the first instruction that it stands in for */
	uint64_t offset;
};

static inline struct patch *plan_patches(const struct plan *plan)
{
	return (struct patch *)(plan + 1);
}

/* The C library's plan has none. */
static inline bool plan_has_probes(const struct plan *plan)
{
	return plan_patches(plan)->kind < PATCH_READ;
}

static inline struct stub *plan_stubs(const struct plan *plan)
{
	return (struct stub *)(plan_patches(plan) + plan->patches);
}

static inline uint32_t *plan_fixups(const struct plan *plan)
{
	return (uint32_t *)(plan_stubs(plan) + plan->stubs);
}

static inline uint8_t *plan_image(const struct plan *plan)
{
	return (uint8_t *)(plan_fixups(plan) + plan->fixups);
}

static inline uint8_t *plan_origins(const struct plan *plan)
{
	return plan_image(plan) + plan->image_bytes;
}

static inline uint64_t plan_bytes(const struct plan *plan)
{
	return sizeof(*plan) + plan->patches * sizeof(struct patch) +
	       plan->stubs * sizeof(struct stub) + plan->fixups * sizeof(uint32_t) +
	       2 * plan->image_bytes;
}

/* The link-time address of the instruction that this offset of the image stands in for. */
static inline uint64_t plan_origin_address(const struct plan *plan, uint64_t offset)
{
	const struct stub *stubs = plan_stubs(plan);
	uint64_t low = 0;

	for (uint64_t high = plan->stubs; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		if (stubs[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return stubs[low].address + plan_origins(plan)[offset] % ORIGIN_OURS;
}

#endif
