/*
 * What a CPU provides to the whole collector. Each CPU's cpu.h defines the same names: its page
 * sizes, its cycle clock, a swap that is atomic against signals and is a release, a prefetch, a
 * call that keeps the vector registers, and a system call. Its registers.h says what a sample of a
 * stack needs.
 *
 * One binary runs under every page size from MACHINE_LEAST_PAGE_BYTES to MACHINE_PAGE_BYTES. The
 * largest is for static sizes and alignment; what is mapped or protected goes by
 * machine_page_bytes.
 *
 * System calls bypass libc where the CPU allows, since the profiled program may have replaced any
 * libc function with a probed one of its own. A failure returns -errno. They all pass a guard,
 * which keeps back those that a seccomp filter of the program's would not let through.
 */
#ifndef COLLECTOR_MACHINE_MACHINE_H
#define COLLECTOR_MACHINE_MACHINE_H

#if defined(__x86_64__) && !defined(VSPERF_PORTABLE)
#include "collector/machine/x86_64/cpu.h"
#include "collector/machine/x86_64/registers.h"
#elif defined(__aarch64__) && !defined(VSPERF_PORTABLE)
#include "collector/machine/aarch64/cpu.h"
#include "collector/machine/aarch64/registers.h"
#else
#include "collector/machine/portable/cpu.h"
#include "collector/machine/portable/registers.h"
#endif

#include <stdatomic.h>
#include <stddef.h>
#include <sys/syscall.h>

enum { GUARDED_CALLS = 512 };

struct guard {
	_Atomic uint64_t forbidden[GUARDED_CALLS / 64]; /* a bit for each; these give -EPERM */
	_Atomic uint32_t busy; /* threads that may make a call on the strength of an earlier look */
	_Atomic bool
		has_borrowed_thread; /* whose own system call the kernel is yet to go on with */
};

#pragma GCC visibility push(hidden)

extern struct guard vsperf_guard;
long vsperf_guarded_call(long number, long a, long b, long c, long d, long e, long f);
size_t vsperf_kernel_page_bytes(void);

#pragma GCC visibility pop

static inline size_t machine_page_bytes(void)
{
#if MACHINE_LEAST_PAGE_BYTES == MACHINE_PAGE_BYTES
	return MACHINE_PAGE_BYTES;
#else
	return vsperf_kernel_page_bytes();
#endif
}

static inline uintptr_t page_start(uintptr_t address)
{
	return address & -(uintptr_t)machine_page_bytes();
}

static inline uintptr_t page_end(uintptr_t address)
{
	return page_start(address + machine_page_bytes() - 1);
}

static inline bool call_is_forbidden(long number)
{
	return vsperf_guard.forbidden[number / 64] >> number % 64 & 1;
}

#define SYSTEM_CALL(number, a, b, c, d, e, f, ...)                                         \
	vsperf_guarded_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), \
			    (long)(f))
#define system_call(...) SYSTEM_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
