/* Is included before each source: gives every fiber a struct thread, and probes a swap in C. */
#ifndef TESTS_ORDERING_PRELUDE_H
#define TESTS_ORDERING_PRELUDE_H

#define vsperf_thread (*running_thread)

#define machine_swap native_swap
#include "collector/machine/machine.h"
#undef machine_swap

#define machine_swap portable_swap
bool portable_swap(uint64_t *word, uint64_t expected, uint64_t value);

#endif
