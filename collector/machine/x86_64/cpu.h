/* What the collector needs of an x86-64 CPU. */
#ifndef COLLECTOR_MACHINE_X86_64_CPU_H
#define COLLECTOR_MACHINE_X86_64_CPU_H

#include <cpuid.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether a function's return address is on the stack, just above its frame. */
#define MACHINE_STACKS_RETURN_ADDRESS 1
#define MACHINE_PAGE_BYTES 4096
#define MACHINE_HAS_BINARY_PROBES 1
/* The kernel's name for the cycle clock. */
#define MACHINE_CLOCK_NAME "tsc"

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
