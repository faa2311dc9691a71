/* What a stop does to each system call, and why a thread waits in it, whatever the CPU. */
#ifndef COLLECTOR_MONITOR_ARCH_TRAITS_H
#define COLLECTOR_MONITOR_ARCH_TRAITS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a stop can fail it with EINTR, and it may then be made again. */
bool call_can_repeat(long number);
/* Whether it waits for something to do, and so not for a lock of the C library. */
bool call_is_idle(long number, uint64_t second_argument, bool is_blocked);

#endif
