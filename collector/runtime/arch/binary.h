/*
 * Binary probes. A patched function jumps to its stub, and that to vsperf_binary_entry.
 *
 * To see the return, the probe calls the function's body from a return site, whose address takes
 * the place of the return address, so arguments on the stack stay where they are. Each distinct
 * return address has one site, which is never changed or freed. No state is kept for a call, so
 * fibers, copied stacks and longjmp need nothing. A return address that is a site already means a
 * tail call.
 *
 * The *return word* is where the probe has the return address: the word below the caller's stack
 * pointer. Its address names the frame. The files in this folder serve every CPU that has binary
 * probes. The offsets below are what each one's assembly knows of the C structures;
 * slow_paths.c, lookup.c and pairs.c check them.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_BINARY_H
#define COLLECTOR_RUNTIME_ARCH_BINARY_H

/* The archive and the small runtime have room for an eighth as many, and so need no holes. */
#if defined(PIC) && !defined(VSPERF_SMALL)
#define SITE_AREA_BYTES 0x1000000
#define SITE_AREA_HAS_HOLES 1
#else
#define SITE_AREA_BYTES 0x200000
#define SITE_AREA_HAS_HOLES 0
#endif
#define SITE_BYTES 32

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
#define THREAD_PRETENDS 140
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

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/cpu.h"
#include "collector/runtime/arch/lookup.h"

#pragma GCC visibility push(hidden)

/* Sites, by their return address. */
extern struct lookup vsperf_site_table;

/* A pair of a return address and a function, as the count of an entry looks it up (pairs.c). */
extern struct lookup vsperf_pair_table;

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
/* landing is the new stack pointer, or a jmp_buf. target is where control goes on, if that is
 * known. */
void vsperf_on_leap(enum leap_kind kind, uintptr_t landing, uintptr_t target);
void vsperf_on_system_call(long number, const long arguments[5]);
/* integers and floats are the registers that may hold the values, and what has CAPTURE_ bits. */
void vsperf_capture_arguments(const uint64_t *integers, const uint64_t *floats, uint32_t what,
			      uintptr_t *return_word);
void vsperf_capture_result(const uint64_t *integers, const uint64_t *floats, uint32_t what,
			   const uintptr_t *return_word);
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
