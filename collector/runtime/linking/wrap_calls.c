/*
 * Hidden probes for static programs, which reach them through the linker's --wrap. The functions
 * that return twice need thunks, which each CPU has.
 */
#include "collector/runtime/core/jumps.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/sandbox.h"

#include <signal.h>
#include <unwind.h>

#if MACHINE_HAS_BINARY_PROBES && !defined(PIC)
#pragma weak vsperf_probe_hidden
#pragma weak vsperf_sigaltstack
#pragma weak vsperf_sandbox_notice

void __real__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);
void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);
int __real_sigaltstack(const stack_t *stack, stack_t *old);
int __wrap_sigaltstack(const stack_t *stack, stack_t *old);
int __real_prctl(int option, ...);
int __wrap_prctl(int option, long a, long b, long c, long d);
long __real_syscall(long number, ...);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f);

void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address)
{
	if (vsperf_probe_hidden)
		vsperf_probe_hidden(HIDDEN_CATCH, _Unwind_GetCFA(context));
	__real__Unwind_SetIP(context, address);
}

int __wrap_sigaltstack(const stack_t *stack, stack_t *old)
{
	return vsperf_sigaltstack ? vsperf_sigaltstack(__real_sigaltstack, stack, old) :
				    __real_sigaltstack(stack, old);
}

int __wrap_prctl(int option, long a, long b, long c, long d)
{
	if (vsperf_sandbox_notice)
		vsperf_sandbox_notice(SYS_prctl, option, a, b);
	return __real_prctl(option, a, b, c, d);
}

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (vsperf_sandbox_notice)
		vsperf_sandbox_notice(number, a, b, c);
	return __real_syscall(number, a, b, c, d, e, f);
}
#endif
