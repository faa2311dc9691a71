/*
 * What a CPU provides to the whole collector. Each CPU's cpu.h defines the same names: its page
 * size, its cycle clock, a swap that is atomic against signals, a prefetch, a call that
 * keeps the vector registers, and a system call. Its registers.h says what a sample of a stack
 * needs.
 *
 * System calls bypass libc where the CPU allows, since the profiled program may have replaced any
 * libc function with a probed one of its own. A failure returns -errno.
 */
#ifndef COLLECTOR_MACHINE_MACHINE_H
#define COLLECTOR_MACHINE_MACHINE_H

#if defined(__x86_64__) && !defined(VSPERF_PORTABLE)
#include "collector/machine/x86_64/cpu.h"
#include "collector/machine/x86_64/registers.h"
#else
#include "collector/machine/portable/cpu.h"
#include "collector/machine/portable/registers.h"
#endif

#include <sys/syscall.h>

#define SYSTEM_CALL(number, a, b, c, d, e, f, ...) \
	machine_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define system_call(...) SYSTEM_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
