/* What the collector needs of an aarch64 CPU. */
#ifndef COLLECTOR_MACHINE_AARCH64_CPU_H
#define COLLECTOR_MACHINE_AARCH64_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* x86_64/cpu.h says what these mean. */
#define MACHINE_STACKS_RETURN_ADDRESS 0
#define MACHINE_PAGE_BYTES 65536
#define MACHINE_LEAST_PAGE_BYTES 4096
#define MACHINE_HAS_BINARY_PROBES 1
#define MACHINE_CLOCK_NAME "arch_sys_counter"
#define MACHINE_AUDIT_ARCH 0xc00000b7
#define MACHINE_PUSH_BYTES 16
#define MACHINE_JUMP_REACH_BYTES ((1 << 27) - 1)
#define MACHINE_DATA_REACH_BYTES UINT32_MAX
#define MACHINE_SITE_CALL_BYTES 4
#define MACHINE_JUMP_STACK_WORD 13
#define MACHINE_JUMP_ADDRESS_WORD 11
#define MACHINE_SPARE_COLUMN 16

static inline bool machine_has_cycle_clock(void)
{
	return true;
}

/* Without the barrier, the counter could be read ahead of the code that is being timed. */
static inline uint64_t machine_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* A signal handler in between fails the store. It releases whatever the thread has written. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it */
static inline bool machine_swap(uint64_t *word, uint64_t expected, uint64_t value)
{
	return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELEASE,
					   __ATOMIC_RELAXED);
}

static inline void machine_prefetch_for_write(const void *address)
{
	__builtin_prefetch(address, 1);
}

#pragma GCC visibility push(hidden)

/* vectors.S. What the CPU has beyond the plain vector registers, as VECTORS_ bits of stubs.h. */
extern uint32_t vsperf_vector_features;
void vsperf_keep_vectors(long a, long b, long c, long d, void (*function)(void));

#pragma GCC visibility pop

/* Call code that may use any vector or floating-point register, and leave them all as they were. */
static inline void machine_keep_vectors(void (*function)(void))
{
	vsperf_keep_vectors(0, 0, 0, 0, function);
}

/* Have instructions that were just written take effect. The caches are not kept in step. */
static inline void machine_sync_code(void *code, size_t bytes)
{
	__builtin___clear_cache(code, (char *)code + bytes);
}

static inline long machine_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

#endif
