/* A static program has no imports to redirect. The linker's --wrap, in vsperf.pc, leads here. */
#include "collector/runtime/x86_64/thunks.h"

#ifndef PIC
#define DEFINE(name, handler) THUNK __wrap_##name, handler, __real_##name@PLT;

JUMP_THUNKS(DEFINE)

	.globl __wrap_sigaltstack
	.hidden __wrap_sigaltstack
__wrap_sigaltstack:
	.cfi_startproc
	_CET_ENDBR
	push %rdi
	.cfi_adjust_cfa_offset 8
	call __real_sigaltstack@PLT
	pop %rsi
	.cfi_adjust_cfa_offset -8
	mov %eax, %edi
	jmp vsperf_after_sigaltstack
	.cfi_endproc
#endif
