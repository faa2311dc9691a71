/* The code of a thunk, as thunks.h describes it. */
#include "collector/runtime/arch/thunks.h"

#include <cet.h>

.macro THUNK name, handler, target:vararg
	.globl \name
	.hidden \name
	.type \name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	lea 64(%rsp), %rdx
	mov \handler@GOTPCREL(%rip), %rax
	test %rax, %rax
	jz 1f
	call *%rax
1:
	.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp \target
	.cfi_endproc
	.size \name, . - \name
.endm

	.section .note.GNU-stack, "", @progbits
	.text
