/*
 * The binary probe. It keeps every register but the flags, since a compiler may hold values in any
 * register across a call of a function that it can see. LOG is ring_try of probe.h, step for step.
 */
#include "collector/runtime/x86_64/binary.h"

#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_breg7 0x77
#define RSP 7
#define RIP 16
#define MINUS_EIGHT 0x78
#define WORD(value) (value) & 0xff, (value) >> 8 & 0xff, (value) >> 16 & 0xff, (value) >> 24

/*
 * Unwinders see a site as two frames. libgcc needs a caller's CFA to differ from its callee's, while
 * libunwind takes the CFA for the stack pointer. So the first frame adds 1 to the stack pointer and
 * "returns" into the second area, and the second takes the 1 away and finds the real address there.
 */
	.section .bss.sites, "aw", @nobits
	.p2align 12
	.globl vsperf_sites
	.hidden vsperf_sites
vsperf_sites:
	.cfi_startproc
	.cfi_def_cfa %rsp, 0
	.cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_breg7, 1
	.cfi_escape DW_CFA_val_expression, RIP, 9, DW_OP_breg7, MINUS_EIGHT, DW_OP_deref, \
		DW_OP_const4u, WORD(SITE_AREA_BYTES), DW_OP_plus
	.skip SITE_AREA_BYTES
	.cfi_endproc
vsperf_site_returns:
	.cfi_startproc
	.cfi_def_cfa %rsp, 0
	.cfi_escape DW_CFA_val_expression, RSP, 5, DW_OP_breg7, 0, DW_OP_const1s, 0xfe, DW_OP_and
	.cfi_escape DW_CFA_expression, RIP, 12, DW_OP_breg7, MINUS_EIGHT, DW_OP_const1s, 0xfe, \
		DW_OP_and, DW_OP_deref, DW_OP_const4u, WORD(SITE_AREA_BYTES - SITE_CALL_BYTES), DW_OP_plus
	.skip SITE_AREA_BYTES
	.cfi_endproc

.macro SAVE registers:vararg
	.irp register, \registers
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro RESTORE registers:vararg
	.irp register, \registers
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm

/*
 * Write the cell whose kind and function are in the low bits of \what, for the return address at
 * \word. Uses rax, rcx, rdx, rsi, rdi and r8. Its rare paths are in LOG_REST, with the same name.
 */
.macro LOG name, what, word
	mov vsperf_thread@gottpoff(%rip), %rcx
	mov %fs:RING_HEAD(%rcx), %rsi
	cmp %fs:RING_TIMED_LIMIT(%rcx), %rsi
	jae \name\()_untimed
	PREPARE \name, \what, \word
	rdtsc
	shl $32, %rdx
	or %rdx, %rax
	sub %fs:RING_WINDOW_START(%rcx), %rax
	cmp vsperf_runtime + RUNTIME_WINDOW_TICKS(%rip), %rax
	jae \name\()_slow
	or %rax, %r8
\name\()_commit:
	mov -8(%rsp), %rax
	cmp %fs:RING_HEAD(%rcx), %rsi
	jne \name\()_slow
	cmpxchg %r8, (%rdi)
	jne \name\()_slow
	mov %rsi, %rax
	inc %rsi
	cmpxchg %rsi, %fs:RING_HEAD(%rcx)
\name\()_done:
.endm

/* rdi is the cell, r8 its new value without the time, and the red zone has its old one. */
.macro PREPARE name, what, word
	mov %fs:RING_CELLS(%rcx), %rdi
	mov %fs:RING_MASK(%rcx), %rax
	and %rsi, %rax
	lea (%rdi, %rax, 8), %rdi
	mov (%rdi), %rax
	mov %rax, -8(%rsp)
	prefetchw 512(%rdi)
	mov %fs:RING_LAP(%rcx), %r8
	xor %r8, %rax
	shr $62, %rax
	jz \name\()_slow
	mov vsperf_runtime + RUNTIME_HEADER(%rip), %rax
	mov (%rax), %rax
	cmp %fs:RING_EPOCH(%rcx), %rax
	jne \name\()_slow
	lea \word, %rax
	sub %fs:RING_STACK_BASE(%rcx), %rax
	test $~PROBE_STACK_MASK, %rax
	jnz \name\()_slow
	shl $PROBE_STACK_SHIFT, %rax
	or %rax, %r8
	mov \what, %rax
	shl $PROBE_FUNCTION_SHIFT, %rax
	or %rax, %r8
.endm

.macro LOG_REST name, what, word
\name\()_untimed:
	cmp %fs:RING_UNTIMED_LIMIT(%rcx), %rsi
	jae \name\()_slow
	PREPARE \name, \what, \word
	jmp \name\()_commit
\name\()_slow:
	mov \what, %rdi
	lea \word, %rsi
	lea vsperf_binary_slow(%rip), %rax
	call call_keeping_all
	jmp \name\()_done
.endm

/* Without the counter, or in a new child, the C probe does the work. */
.macro CHECK_MODE otherwise
	mov vsperf_unforked(%rip), %ecx
	dec %ecx
	cmp $PROBE_MODE_PORTABLE - 1, %ecx
	jae \otherwise
.endm

	.text

/* On the stack: the caller's rax, the id, the return address. rax is the function's body. */
	.p2align 4
	.globl vsperf_binary_entry
	.hidden vsperf_binary_entry
	.type vsperf_binary_entry, @function
vsperf_binary_entry:
	.cfi_startproc
	.cfi_def_cfa_offset 24
	SAVE rax, rdx, rcx, rsi, rdi, r8, rax
#define NEXT 0(%rsp)
#define BODY 48(%rsp)
#define CALLERS_RAX 56(%rsp)
#define WHAT 64(%rsp)
#define RETURN_WORD 72(%rsp)
	mov RETURN_WORD, %rdi
	lea vsperf_sites(%rip), %rsi
	mov %rdi, %rax
	sub %rsi, %rax
	cmp $SITE_AREA_BYTES, %rax
	jb .Ltail_call
	lea vsperf_site_table(%rip), %rdx
	mov %edi, %ecx
1:	and $SITE_TABLE_ENTRIES - 1, %ecx
	mov (%rdx, %rcx, 4), %eax
	cmp SITE_AREA_BYTES(%rsi, %rax), %rdi
	jne .Lother_site
	add %rsi, %rax
.Lhave_site:
	mov %rax, NEXT
	orq $PROBE_ENTER, WHAT
.Llog:
	CHECK_MODE entry_slow
	LOG entry, WHAT, RETURN_WORD
	.cfi_remember_state
	/* A site calls the address 24 bytes below the stack pointer, and so overwrites the return word. */
	mov BODY, %rdx
	mov CALLERS_RAX, %rax
	mov %rdx, CALLERS_RAX
	mov NEXT, %rsi
	cmp %rdx, %rsi
	je .Lno_site
	add $SITE_CALL_BYTES, %rsi
	mov %rsi, RETURN_WORD
	RESTORE r8, r8, rdi, rsi, rcx, rdx
	add $32, %rsp
	.cfi_def_cfa_offset 0
	jmp *-80(%rsp)
	.cfi_restore_state
	.cfi_remember_state
.Lno_site:
	RESTORE r8, r8, rdi, rsi, rcx, rdx
	add $24, %rsp
	.cfi_def_cfa_offset 8
	jmp *-72(%rsp)
	.cfi_restore_state
.Ltail_call:
	orq $PROBE_TAIL, WHAT
	jmp .Llog
.Lother_site:
	inc %ecx
	test %eax, %eax
	jnz 1b
	lea vsperf_site_make(%rip), %rax
	call call_keeping_all
	test %rax, %rax
	jnz .Lhave_site
	jmp entry_done
	LOG_REST entry, WHAT, RETURN_WORD
	.cfi_endproc
	.size vsperf_binary_entry, . - vsperf_binary_entry

/* A site jumps here with its offset 16 bytes below the stack pointer, and its own address 8 below. */
	.p2align 4
	.globl vsperf_binary_return
	.hidden vsperf_binary_return
	.type vsperf_binary_return, @function
vsperf_binary_return:
	.cfi_startproc
	.cfi_def_cfa_offset 0
	lea -16(%rsp), %rsp
	.cfi_def_cfa_offset 16
	SAVE rdx
	mov 8(%rsp), %edx
	mov %rax, 8(%rsp)
	SAVE rcx, rsi, rdi, r8
	lea vsperf_site_returns(%rip), %rax
	mov (%rax, %rdx), %rax
	mov %rax, 48(%rsp)
	CHECK_MODE return_slow
	LOG return, $PROBE_RETURN, 48(%rsp)
	.cfi_remember_state
	RESTORE r8, rdi, rsi, rcx, rdx, rax
	ret
	.cfi_restore_state
	LOG_REST return, $PROBE_RETURN, 48(%rsp)
	.cfi_endproc
	.size vsperf_binary_return, . - vsperf_binary_return

/*
 * Call rax, keeping what its caller has not. The runtime is compiled to use no vector or x87
 * register, and the little that it calls in libc uses SSE at most.
 */
	.type call_keeping_all, @function
call_keeping_all:
	.cfi_startproc
	SAVE rbp
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, r9, r10, r11
	push %\register
	.endr
	sub $256, %rsp
	and $-16, %rsp
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps %xmm\n, 16 * \n(%rsp)
	.endr
	call *%rax
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps 16 * \n(%rsp), %xmm\n
	.endr
	lea -24(%rbp), %rsp
	.irp register, r11, r10, r9, rbp
	pop %\register
	.endr
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size call_keeping_all, . - call_keeping_all

/* An empty function with a probe, as a plan would leave it, for the calibration. */
	.p2align 4
	.globl vsperf_binary_pretend
	.hidden vsperf_binary_pretend
	.type vsperf_binary_pretend, @function
vsperf_binary_pretend:
	.cfi_startproc
	jmp 1f
2:	ret
	.p2align 6
1:	push $PROBE_PRETEND
	.cfi_adjust_cfa_offset 8
	SAVE rax
	lea 3f(%rip), %rax
	jmp *vsperf_binary_entry@GOTPCREL(%rip)
	.cfi_def_cfa_offset 8
3:	jmp 2b
	.cfi_endproc
	.size vsperf_binary_pretend, . - vsperf_binary_pretend

	.section .note.GNU-stack, "", @progbits
