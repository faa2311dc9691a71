/*
 * The hooks that .NET compiles into a method. They must keep every register, as the runtime's C code
 * does with the vector registers. The entry hook gets the method's id in r14 and its caller's stack
 * pointer in r15; the hook for a return or a tail call gets them in rdi and rsi.
 */
#include "collector/runtime/arch/binary.h"

#include <cet.h>

.macro HOOK name, handler, id, stack
	.p2align 4
	.type \name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	and $-16, %rsp
	.ifnc \id, rdi
	mov %\id, %rdi
	mov %\stack, %rsi
	.endif
	call \handler
	.set .Loffset, 0
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	.set .Loffset, .Loffset - 8
	mov .Loffset(%rbp), %\register
	.endr
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
	HOOK vsperf_clr_enter, vsperf_method_enter, r14, r15
	HOOK vsperf_clr_leave, vsperf_method_exit, rdi, rsi

/* As .NET compiles an empty method. */
	.p2align 4
	.type vsperf_clr_pretend, @function
vsperf_clr_pretend:
	.cfi_startproc
	_CET_ENDBR
	.irp register, rbp, r15, r14
	push %\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\register, 0
	.endr
	mov $PROBE_PRETEND, %r14d
	lea 32(%rsp), %r15
	call *vsperf_arch_clr_hooks(%rip)
	mov $PROBE_PRETEND, %edi
	lea 32(%rsp), %rsi
	call *vsperf_arch_clr_hooks + 8(%rip)
	.irp register, r14, r15, rbp
	pop %\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore %\register
	.endr
	ret
	.cfi_endproc
	.size vsperf_clr_pretend, . - vsperf_clr_pretend

	.section .data.rel.ro, "aw"
	.p2align 3
	.globl vsperf_arch_clr_hooks
	.hidden vsperf_arch_clr_hooks
	.type vsperf_arch_clr_hooks, @object
vsperf_arch_clr_hooks:
	.quad vsperf_clr_enter, vsperf_clr_leave, vsperf_clr_pretend
	.size vsperf_arch_clr_hooks, . - vsperf_arch_clr_hooks

	.section .note.GNU-stack, "", @progbits
