/*
 * System calls that bypass libc where the CPU allows, since the profiled program may have replaced
 * any libc function with a probed one of its own. A failure returns -errno.
 */
#ifndef COLLECTOR_SYSTEM_H
#define COLLECTOR_SYSTEM_H

#if defined(__x86_64__) && !defined(VSPERF_PORTABLE)
#include "collector/runtime/x86_64/machine.h"
#else
#include "collector/runtime/portable/machine.h"
#endif

#include <sys/syscall.h>

#define SYSTEM_CALL(number, a, b, c, d, e, f, ...) \
	machine_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define system_call(...) SYSTEM_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#endif
