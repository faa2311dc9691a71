/* The machine code that jump_buffer.h declares. */
#include "collector/runtime/arch/jump_buffer.h"

#include <cet.h>

	.text
	.globl vsperf_known_setjmp
	.hidden vsperf_known_setjmp
	.type vsperf_known_setjmp, @function
vsperf_known_setjmp:
	.cfi_startproc
	push %rax
	.cfi_adjust_cfa_offset 8
	call _setjmp@PLT
1:	mov %rsp, %rax
	lea 1b(%rip), %rdx
	pop %rcx
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size vsperf_known_setjmp, . - vsperf_known_setjmp

/* A landing stands in for a return from setjmp, so only rax and the callee's registers matter. */
	.balign LANDING_BYTES
	.globl vsperf_landings
	.hidden vsperf_landings
	.type vsperf_landings, @function
vsperf_landings:
	.cfi_startproc
	.cfi_def_cfa_offset 0
	.cfi_undefined %rip
	.set index, 0
	.rept LANDINGS
	_CET_ENDBR
	mov vsperf_landing_addresses + 8 * index(%rip), %rcx
	jmp 1f
	.balign LANDING_BYTES
	.set index, index + 1
	.endr
1:	mov %rsp, %rdi
	push %rcx
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rip, -8
	push %rax
	.cfi_adjust_cfa_offset 8
	call vsperf_on_landing
	pop %rax
	.cfi_adjust_cfa_offset -8
	pop %rcx
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rcx
	jmp *%rcx
	.cfi_endproc
	.size vsperf_landings, . - vsperf_landings

	.section .note.GNU-stack, "", @progbits
