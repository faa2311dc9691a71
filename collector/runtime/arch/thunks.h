/*
 * The library functions that get a hidden probe, each by a thunk in the CPU's thunks.S.
 *
 * A thunk calls handler(first argument, second argument, the caller's stack pointer), and then
 * jumps to the real function with every argument and the return address as they were. It adds no
 * frame, which functions that return twice could not survive.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_THUNKS_H
#define COLLECTOR_RUNTIME_ARCH_THUNKS_H

/* clang-format off */
#define JUMP_THUNKS(X) \
	X(setjmp, vsperf_on_setjmp) \
	X(_setjmp, vsperf_on_setjmp) \
	X(__sigsetjmp, vsperf_on_setjmp) \
	X(longjmp, vsperf_on_longjmp) \
	X(_longjmp, vsperf_on_longjmp) \
	X(siglongjmp, vsperf_on_longjmp) \
	X(__longjmp_chk, vsperf_on_longjmp) \
	X(getcontext, vsperf_on_getcontext) \
	X(setcontext, vsperf_on_setcontext) \
	X(swapcontext, vsperf_on_swapcontext) \
	X(vfork, vsperf_on_vfork)

/* A static program needs none of these, since the C library's own jump gets a probe there. */
#define CLEANUP_THUNKS(X) \
	X(__pthread_register_cancel, vsperf_on_cleanup_push) \
	X(__pthread_register_cancel_defer, vsperf_on_cleanup_push)

/* An exec is followed at its system call. These tell of it even where that cannot be probed. */
#define PROCESS_THUNKS(X) \
	X(execl, vsperf_before_exec) \
	X(execle, vsperf_before_exec) \
	X(execlp, vsperf_before_exec) \
	X(execv, vsperf_before_exec) \
	X(execve, vsperf_before_exec) \
	X(execveat, vsperf_before_exec) \
	X(execvp, vsperf_before_exec) \
	X(execvpe, vsperf_before_exec) \
	X(fexecve, vsperf_before_exec) \
	X(_exit, vsperf_before_exit) \
	X(_Exit, vsperf_before_exit) \
	X(quick_exit, vsperf_before_exit)

/* clang-format on */

#ifndef __ASSEMBLER__

#include "collector/runtime/core/jumps.h"

#include <link.h>

#pragma GCC visibility push(hidden)

void vsperf_on_longjmp(const uintptr_t *buffer);
void vsperf_on_cleanup_push(uintptr_t *buffer);
void vsperf_on_setcontext(const ucontext_t *context);
void vsperf_on_swapcontext(const ucontext_t *from, const ucontext_t *to, uintptr_t stack);
/* Takes dl_iterate_phdr's arguments. Returns its result, or 0 if it is to be asked after all. */
int vsperf_answer_lookup(int (*visit)(struct dl_phdr_info *, size_t, void *), uintptr_t *question);

#pragma GCC visibility pop

#endif
#endif
