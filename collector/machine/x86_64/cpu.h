/* What the collector needs of an x86-64 CPU. */
#ifndef COLLECTOR_MACHINE_X86_64_CPU_H
#define COLLECTOR_MACHINE_X86_64_CPU_H

/* The runtime is freestanding, and must not use vector registers, whatever CFLAGS ask for. */
#if !__STDC_HOSTED__ && defined(__SSE2__) && defined(__clang__)
#error "clang cannot build the runtime with -msse or -mavx in CFLAGS; use -march instead"
#elif !__STDC_HOSTED__ && defined(__SSE2__)
#pragma GCC target("general-regs-only")
#endif

#include <cpuid.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a function's return address is on the stack, just above its frame. */
#define MACHINE_STACKS_RETURN_ADDRESS 1
#define MACHINE_PAGE_BYTES 4096
#define MACHINE_LEAST_PAGE_BYTES 4096
#define MACHINE_HAS_BINARY_PROBES 1
/* The kernel's name for the cycle clock. */
#define MACHINE_CLOCK_NAME "tsc"
/* What a seccomp filter is told that the CPU is. */
#define MACHINE_AUDIT_ARCH 0xc000003e
/* By how much one push of a stub's moves the stack pointer. */
#define MACHINE_PUSH_BYTES 8
/* How far a stub may lie from the code that it serves, and from that code's data. */
#define MACHINE_JUMP_REACH_BYTES INT32_MAX
#define MACHINE_DATA_REACH_BYTES INT32_MAX
/* The call with which a return site begins. */
#define MACHINE_SITE_CALL_BYTES 5
/* The words of the C library's jmp_buf that say where it leads. */
#define MACHINE_JUMP_STACK_WORD 6
#define MACHINE_JUMP_ADDRESS_WORD 7
/* A column of an unwind table that can hold a return address without displacing anything. */
#define MACHINE_SPARE_COLUMN 16

static inline bool machine_has_cycle_clock(void)
{
	unsigned int a, b, c, d;

	return __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & 1 << 8);
}

/* The fence waits for earlier loads, so that a cache miss is charged to the code that caused it. */
static inline uint64_t machine_ticks(void)
{
	__asm__ volatile("lfence");
	return __builtin_ia32_rdtsc();
}

/* Compare and swap in one instruction: atomic against signal handlers, not against other CPUs. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it */
static inline bool machine_swap(uint64_t *word, uint64_t expected, uint64_t value)
{
	bool swapped;

	__asm__ volatile("cmpxchg %3, %1"
			 : "=@ccz"(swapped), "+m"(*word), "+a"(expected)
			 : "r"(value)
			 : "memory");
	return swapped;
}

static inline void machine_prefetch_for_write(const void *address)
{
	__asm__("prefetchw %0" : : "m"(*(const char *)address));
}

/*
 * The state of x87, SSE, AVX and AVX-512, and APX's further registers. A callee that leaves AMX
 * alone changes none of it, and that state is too large for a small stack.
 */
#define MACHINE_SAVED_STATE 0x800e7U

/* The size of an area for xsave, or for fxsave where the system has no xsave. */
static inline uint32_t machine_state_bytes(void)
{
	unsigned int bytes, offset, features, other, most = 512;

	__cpuid(1, bytes, offset, features, other);
	if (!(features & bit_OSXSAVE))
		return most;
	most += 64;
	for (uint32_t left = MACHINE_SAVED_STATE & ~3U; left; left &= left - 1) {
		__cpuid_count(0xd, __builtin_ctz(left), bytes, offset, features, other);
		most = offset + bytes > most ? offset + bytes : most;
	}
	return most;
}

/* Call code that may use any vector or floating-point register, and leave them all as they were. */
static inline void machine_keep_vectors(void (*function)(void))
{
	static _Atomic uint32_t bytes;
	uint64_t *area;

	if (!bytes)
		bytes = machine_state_bytes();
	area = __builtin_alloca_with_align(bytes, 512);
	if (bytes == 512) {
		__asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
		function();
		__asm__ volatile("fxrstor64 (%0)" : : "r"(area) : "memory");
		return;
	}
	/* xsave leaves most of its header as it finds it, and xrstor wants zeroes there. */
	for (int i = 64; i < 72; i++)
		area[i] = 0;
	__asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(MACHINE_SAVED_STATE), "d"(0) : "memory");
	function();
	__asm__ volatile("xrstor64 (%0)"
			 :
			 : "r"(area), "a"(MACHINE_SAVED_STATE), "d"(0)
			 : "memory");
}

/* Have instructions that were just written take effect. This CPU sees to that by itself. */
static inline void machine_sync_code(void *code, size_t bytes)
{
	(void)code;
	(void)bytes;
}

static inline long machine_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#endif
