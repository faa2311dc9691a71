/* What the runtime does around the library functions that move control between stack frames. */
#ifndef COLLECTOR_RUNTIME_CORE_JUMPS_H
#define COLLECTOR_RUNTIME_CORE_JUMPS_H

#include "collector/runtime/core/runtime.h"

#include <signal.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

/* A thunk calls these with the function's first two arguments and its caller's stack pointer. */
void vsperf_on_setjmp(void *first, void *second, uintptr_t stack);
void vsperf_on_getcontext(const ucontext_t *context, void *second, uintptr_t stack);
void vsperf_on_vfork(void *first, void *second, uintptr_t stack);

/* stack is where the context goes on. fresh if it has not run before. */
void vsperf_before_switch(const ucontext_t *context, uintptr_t stack, bool fresh);
/* Call the real sigaltstack, and tell the monitor of the change. */
int vsperf_sigaltstack(__typeof__(sigaltstack) *real, const stack_t *stack, stack_t *old);

#pragma GCC visibility pop

#endif
