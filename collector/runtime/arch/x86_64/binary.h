/*
 * Binary probes. A patched function jumps to its stub, and that to vsperf_binary_entry.
 *
 * To see the return, the probe calls the function's body from a return site, whose address takes
 * the place of the return address, so arguments on the stack stay where they are. Each distinct
 * return address has one site, which is never changed or freed. No state is kept for a call, so
 * fibers, copied stacks and longjmp need nothing. A return address that is a site already means a
 * tail call.
 *
 * The layouts below are what binary_probe.S knows of the C structures; slow_paths.c checks them.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_X86_64_BINARY_H
#define COLLECTOR_RUNTIME_ARCH_X86_64_BINARY_H

/* The archive and the small runtime have room for an eighth as many, and so need no holes. */
#if defined(PIC) && !defined(VSPERF_SMALL)
#define SITE_AREA_BYTES 0x1000000
#define SITE_AREA_HAS_HOLES 1
#else
#define SITE_AREA_BYTES 0x200000
#define SITE_AREA_HAS_HOLES 0
#endif
#define SITE_BYTES 32
#define SITE_CALL_BYTES 5
/* notrack call *-32(%rsp); mov %rax, -16(%rsp); and up to its distance, mov the return address,
 * %rax */
#define SITE_START                                                                           \
	{                                                                                    \
		0x3e, 0xff, 0x54, 0x24, 0xe0, 0x48, 0x89, 0x44, 0x24, 0xf0, 0x48, 0x8b, 0x05 \
	}

#define LOOKUP_MASK 0
#define LOOKUP_ENTRIES 8
#define LOOKUP_NONE 16

#define PAIR_RETURN_ADDRESS 0
#define PAIR_WHAT 8
#define PAIR_ID 12
#define PAIR_SITE 16
#define PAIR_IS_TAIL_CALL 24
#define PAIR_CACHE_SHIFT 22

#define RING_HEAD 0
#define RING_TIMED_LIMIT 8
#define RING_UNTIMED_LIMIT 16
#define RING_MASK 40
#define RING_LAP 48
#define RING_EPOCH 64
#define RING_WINDOW_START 72
#define RING_STACK_BASE 80
#define RING_FIRST_CELL_WORD 112
#define RING_RETURN_BITS 120
#define UNFORKED_CYCLE_WINDOW 8
#define THREAD_COUNTERS 128
#define THREAD_ACTIVE_TRIGGERS 136
#define UNFORKED_HEADER 16
#define UNFORKED_COUNTERS_KEY 24

#define PROBE_FUNCTION_SHIFT 38
#define PROBE_STACK_SHIFT 16
#define PROBE_STACK_MASK 0x3ffff8
#define PROBE_ENTER (1 << 22)
#define PROBE_TAIL (3 << 22)
#define PROBE_RETURN 7
#define PROBE_PRETEND 15

#ifndef __ASSEMBLER__

#include "collector/machine/x86_64/stubs.h"
#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/x86_64/lookup.h"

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

/* What vsperf_leap_entry has on the stack. */
struct leap_frame {
	long r8, r10, rsi, rdx, rax, flags;
	const uint8_t *nop;
};

/* What observers.inc has on the stack. */
struct observed_frame {
	uint64_t integers[INTEGER_ARGUMENTS], r10, r11, next, rbp;
	uint64_t rax;
	uint64_t words[]; /* at an entry, the stub's word; then the return address, and the
			     arguments */
};

#pragma GCC visibility push(hidden)

/* The sites' code, and SITE_AREA_BYTES after each, its return address. */
extern uint8_t vsperf_sites[];
/* Sites, by their return address. */
extern struct lookup vsperf_site_table;

/* Where in the code the place of vsperf_thread must be added, up to a 0. */
extern uint8_t vsperf_binary_code[];
extern const uint32_t vsperf_thread_uses[];

/* A pair of a return address and a function, as the count of an entry looks it up (pairs.c). */
extern struct lookup vsperf_pair_table;

void vsperf_count_entry(void);
void vsperf_count_caching_entry(void);
void vsperf_count_trigger_entry(void);
void vsperf_count_return(void);
void vsperf_count_renew(void);
void vsperf_count_check(void);
void vsperf_binary_entry(void);
void vsperf_binary_trigger_entry(void);
void vsperf_binary_return(void);
void vsperf_leap_entry(void);
void vsperf_true_return_address(void);
void vsperf_allocator_entry(void);
void vsperf_capture_entry(void);
void vsperf_capture_return(void);
void vsperf_capture_string_return(void);

/* These are called with every register saved. A site of 0 leaves the call unrecorded. */
uintptr_t vsperf_site_make(uintptr_t return_address, uintptr_t stub);
void vsperf_binary_slow(uint64_t cell, uintptr_t stack);
void vsperf_binary_trigger(uint64_t cell, uintptr_t stack);
/* Whether to look again. */
bool vsperf_count_slow(uint32_t what, const uintptr_t *return_word);
/* Whether the body is to be called from the site that is then in the return word. */
bool vsperf_count_trigger(uint32_t what, uintptr_t *return_word);
void vsperf_count_busy(uint32_t id, uintptr_t stub);
bool vsperf_count_renew_for(uintptr_t stub);
/* Has the probes of the stub's module taken out if the session is over, and says whether it is. */
bool vsperf_notice_end(uintptr_t stub);
void vsperf_on_leap(uintptr_t loaded, const struct leap_frame *frame);
void vsperf_capture_arguments(struct observed_frame *frame, const uint64_t *floats);
void vsperf_capture_result(const struct observed_frame *frame, const uint64_t *floats,
			   uint32_t what);
/* A site that captures the result on its way to this address, or 0. */
uintptr_t vsperf_capturing_site(uintptr_t return_address, bool is_string);

/* Paused. Make so many bytes of the sites' two areas writable, from this offset in the first. */
bool vsperf_site_area_open(uint32_t offset, uint32_t bytes);
/* Paused. Make those in the first area into code. */
bool vsperf_site_area_seal(uint32_t offset, uint32_t bytes);
void vsperf_pairs_forget(void);

/* Paused, under the sites' lock. A new site for calls of the function id, or 0. */
uintptr_t vsperf_site_add(uintptr_t return_address, uint32_t id);

struct site {
	uintptr_t return_address;
	uint32_t id;
	bool is_for_reuse; /* it was made for counting, in an earlier session */
	bool captures_string;
};

/* An entry's probe keeps the address of the body, which is in its stub, below the return word. */
static inline uintptr_t stub_of_entry(const uintptr_t *return_word)
{
	return return_word[-3];
}

/* What is known of the site that a return word leads to, or NULL if that is no site. */
static inline struct site *site_at(uintptr_t return_word)
{
	uintptr_t offset = return_word - (uintptr_t)vsperf_sites;

	return offset < SITE_AREA_BYTES ? (struct site *)(vsperf_sites + SITE_AREA_BYTES +
							  (offset & -(uintptr_t)SITE_BYTES)) :
					  NULL;
}

#pragma GCC visibility pop

#endif
#endif
