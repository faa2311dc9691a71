/* What the collector needs of a CPU, for any: no cycle clock, and system calls through libc. */
#ifndef COLLECTOR_MACHINE_PORTABLE_CPU_H
#define COLLECTOR_MACHINE_PORTABLE_CPU_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define MACHINE_STACKS_RETURN_ADDRESS 0
#define MACHINE_PAGE_BYTES 65536
#define MACHINE_LEAST_PAGE_BYTES 4096
#define MACHINE_HAS_BINARY_PROBES 0
#define MACHINE_CLOCK_NAME "none"
#define MACHINE_AUDIT_ARCH 0
#define MACHINE_PUSH_BYTES 8
#define MACHINE_JUMP_REACH_BYTES INT32_MAX
#define MACHINE_DATA_REACH_BYTES INT32_MAX

static inline bool machine_has_cycle_clock(void)
{
	return false;
}

static inline uint64_t machine_ticks(void)
{
	__builtin_trap();
}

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

/* Only hooks call the runtime, and their callers expect what any call does to registers. */
static inline void machine_keep_vectors(void (*function)(void))
{
	function();
}

/* Have instructions that were just written take effect. */
static inline void machine_sync_code(void *code, size_t bytes)
{
	__builtin___clear_cache(code, (char *)code + bytes);
}

static inline long machine_call(long number, long a, long b, long c, long d, long e, long f)
{
	int saved = errno;
	long result = syscall(number, a, b, c, d, e, f);

	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

#endif
