/*
 * The shape of x86-64 stubs, on which the instrumenter, which writes them, and the runtime agree.
 *
 * A fix-up names 32 bits to which the distance from the image to the module's bias must be added,
 * or with FIXUP_COUNTERS, the place of the thread's counters in its thread-local storage.
 */
#ifndef COLLECTOR_MACHINE_X86_64_STUBS_H
#define COLLECTOR_MACHINE_X86_64_STUBS_H

#include <stdint.h>

/* The probe for a head that has a cache. */
#define IMAGE_CACHING_PROBE IMAGE_CPUS_OWN

/*
 * A counted function's entry caches one caller in a word: the return address, shifted up by this,
 * and the pair's id. What its head gives as the body follows 32 bits of distance to that word.
 */
enum { CACHE_ID_BITS = 22 };

enum {
	JUMP_BYTES = 5,	       /* of the jump that a patch writes */
	RELAY_BYTES = 4,       /* of call *-16(%rsp) */
	STUB_PROBE_BYTES = 19, /* a stub's spare counter, or else its body, follows its probe */
	FIXUP_COUNTERS = 1 << 30,
};

/* notrack call *-32(%rsp); mov %rax, -16(%rsp); and up to its distance, mov the return address,
 * %rax */
#define SITE_START                                                                           \
	{                                                                                    \
		0x3e, 0xff, 0x54, 0x24, 0xe0, 0x48, 0x89, 0x44, 0x24, 0xf0, 0x48, 0x8b, 0x05 \
	}

static inline uint32_t load_word(const uint8_t *at)
{
	uint32_t word;

	__builtin_memcpy(&word, at, sizeof(word));
	return word;
}

static inline void store_word(uint8_t *at, uint32_t word)
{
	__builtin_memcpy(at, &word, sizeof(word));
}

static inline void store_jump(uint8_t *at, uintptr_t target)
{
	at[0] = 0xe9;
	store_word(at + 1, (uint32_t)(target - (uintptr_t)at - JUMP_BYTES));
}

#endif
