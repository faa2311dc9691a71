/*
 * The binary probe. It keeps every register but the flags, since a compiler may hold values in any
 * register across a call of a function that it can see. LOG is ring_try of probe.h, step for step.
 */
#include "collector/runtime/arch/x86_64/binary.h"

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

.macro LABEL name
	.globl \name
	.hidden \name
\name:
.endm

/*
 * Unwinders see a site as two frames. libgcc needs a caller's CFA to differ from its callee's, while
 * libunwind takes the CFA for the stack pointer. So the first frame adds 1 to the stack pointer and
 * "returns" into the second area, and the second takes the 1 away and finds the real address there.
 */
	.section .bss.sites, "aw", @nobits
	.p2align 12
	LABEL vsperf_sites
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

	LABEL vsperf_site_table
	.skip 4 * SITE_TABLE_ENTRIES

	LABEL vsperf_pairs
	.skip PAIR_AREA_BYTES
	LABEL vsperf_pair_table
	.skip 4 * PAIR_TABLE_ENTRIES

/*
 * Follows an instruction that ends in an offset within vsperf_thread, and so many more bytes. Only the
 * loader knows where that is, so the runtime adds it to each of these, which spares the probe a register.
 */
.macro IN_THREAD more=0
.Lin_thread\@:
	.pushsection .rodata.in_thread, "a"
	.long .Lin_thread\@ - 4 - \more - vsperf_binary_code
	.popsection
.endm

	.section .rodata.in_thread, "a"
	.p2align 2
	LABEL vsperf_thread_uses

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

/* Write rdx, with its address and lap, at the position in rsi. \ticks completes the cell. */
.macro WRITE name, what, word, ticks
	lea \word, %rdx
	sub %fs:RING_STACK_BASE, %rdx; IN_THREAD
	test $~PROBE_STACK_MASK, %rdx
	jnz .L\name\()_slow
	shl $PROBE_STACK_SHIFT, %rdx
	\what
	or %fs:RING_LAP, %rdx; IN_THREAD
	.if \ticks
	or %rax, %rdx
	.endif
	mov %fs:RING_MASK, %rax; IN_THREAD
	and %rsi, %rax
	mov %fs:RING_CELLS, %rdi; IN_THREAD
	lea (%rdi, %rax, 8), %rdi
	prefetchw 512(%rdi)
	mov %rsi, %rax
	cmpxchg %rdx, (%rdi)
	jne .L\name\()_slow
	inc %rsi
	mov %rsi, %fs:RING_HEAD; IN_THREAD
.endm

.macro HAND_OVER function, what, word
	xor %edx, %edx
	\what
	mov %rdx, %rdi
	lea \word, %rsi
	lea \function(%rip), %rax
	call call_keeping_all
.endm

.macro GO_ON leave
	.cfi_remember_state
	\leave
	.cfi_restore_state
.endm

/*
 * Write a cell for the return address at \word, and go on by the macro \leave. The macro \what adds
 * the kind and the function to rdx. Uses rax, rdx, rsi and rdi. With no clock to wait for, taken
 * branches are much of the cost, so the path for while collection is off has its own copy.
 */
.macro LOG name, what, word, leave
	mov %fs:RING_HEAD, %rsi; IN_THREAD
	cmp %fs:RING_TIMED_LIMIT, %rsi; IN_THREAD
	jae .L\name\()_untimed
	lfence
	rdtsc
	shl $32, %rdx
	sub %fs:RING_WINDOW_START, %rax; IN_THREAD
	add %rdx, %rax
	cmp vsperf_unforked + UNFORKED_CYCLE_WINDOW(%rip), %rax
	jae .L\name\()_slow
	WRITE \name, \what, \word, 1
.L\name\()_done:
	GO_ON \leave
	.p2align 5
.L\name\()_untimed:
	cmp %fs:RING_UNTIMED_LIMIT, %rsi; IN_THREAD
	jae .L\name\()_slow
	mov vsperf_unforked + UNFORKED_HEADER(%rip), %rax
	test %rax, %rax
	jz .L\name\()_slow
	mov (%rax), %rax
	cmp %fs:RING_EPOCH, %rax; IN_THREAD
	jne .L\name\()_slow
	WRITE \name, \what, \word, 0
	GO_ON \leave
.L\name\()_slow:
	HAND_OVER vsperf_binary_slow, \what, \word
	jmp .L\name\()_done
.endm

/* In place of LOG, for a function that has triggers. */
.macro TRIGGER name, what, word, leave
	HAND_OVER vsperf_binary_trigger, \what, \word
.L\name\()_done:
	GO_ON \leave
.endm

	.section .rodata
	.p2align 3
return_bits:
	.quad PROBE_RETURN << PROBE_FUNCTION_SHIFT

	.text
	LABEL vsperf_binary_code

#define CALLERS_RAX 32(%rsp)
#define WHAT 40(%rsp)
#define RETURN_WORD 48(%rsp)
.macro ADD_WHAT
	mov WHAT, %rdi
	shl $PROBE_FUNCTION_SHIFT, %rdi
	or %rdi, %rdx
.endm

/* The site finds the body where it was saved, and its call writes the return word again. */
.macro CALL_FROM_SITE
	mov RETURN_WORD, %rdi
	mov CALLERS_RAX, %rax
	sub $SITE_CALL_BYTES, %rdi
	mov %rdi, WHAT
	RESTORE rdi, rsi, rdx
	add $32, %rsp
	.cfi_def_cfa_offset 0
	jmp *-16(%rsp)
.endm

.macro JUMP_TO_BODY
	mov CALLERS_RAX, %rax
	RESTORE rdi, rsi, rdx
	add $24, %rsp
	.cfi_def_cfa_offset 8
	jmp *-24(%rsp)
.endm

/* On the stack: the caller's rax, the cell's kind and function, the return address. rax is the body. */
.macro ENTRY name, log
	.p2align 6
	.type \name, @function
	LABEL \name
	.cfi_startproc
	.cfi_def_cfa_offset 24
	SAVE rax, rdx, rsi, rdi
	mov RETURN_WORD, %rdi
	lea vsperf_sites(%rip), %rsi
	mov %edi, %edx
1:	and $4 * (SITE_TABLE_ENTRIES - 1), %edx
	mov 2 * SITE_AREA_BYTES(%rsi, %rdx), %eax
	cmp SITE_AREA_BYTES(%rsi, %rax), %rdi
	jne .L\name\()_other_site
	lea SITE_CALL_BYTES(%rsi, %rax), %rax
.L\name\()_have_site:
	mov %rax, RETURN_WORD
	\log \name, ADD_WHAT, RETURN_WORD, CALL_FROM_SITE
.L\name\()_other_site:
	sub %rsi, %rdi
	cmp $SITE_AREA_BYTES, %rdi
	jae .L\name\()_next_site
	orq $PROBE_TAIL, WHAT
	\log \name\()_tail, ADD_WHAT, RETURN_WORD, JUMP_TO_BODY
.L\name\()_next_site:
	add %rsi, %rdi
	add $4, %edx
	test %eax, %eax
	jnz 1b
	lea vsperf_site_make(%rip), %rax
	call call_keeping_all
	test %rax, %rax
	jz .L\name\()_tail_done
	add $SITE_CALL_BYTES, %rax
	jmp .L\name\()_have_site
	.cfi_endproc
	.size \name, . - \name
.endm

	ENTRY vsperf_binary_entry, LOG
	ENTRY vsperf_binary_trigger_entry, TRIGGER

/* A site jumps here with the return address in rax, and rax 16 bytes below the stack pointer. */
	.p2align 6
	.type vsperf_binary_return, @function
	LABEL vsperf_binary_return
	.cfi_startproc
	.cfi_def_cfa_offset 0
	mov %rax, -8(%rsp)
	lea -16(%rsp), %rsp
	.cfi_def_cfa_offset 16
	SAVE rdx, rsi, rdi
.macro ADD_RETURN
	or return_bits(%rip), %rdx
.endm
.macro RETURN
	RESTORE rdi, rsi, rdx, rax
	ret
.endm
	LOG return, ADD_RETURN, 32(%rsp), RETURN
	.cfi_endproc
	.size vsperf_binary_return, . - vsperf_binary_return

#include "collector/runtime/arch/x86_64/counter.inc"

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
	.irp register, rcx, r8, r9, r10, r11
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
	lea -40(%rbp), %rsp
	.irp register, r11, r10, r9, r8, rcx, rbp
	pop %\register
	.endr
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size call_keeping_all, . - call_keeping_all

/* An empty function with a probe, as a plan would leave it, for the calibration. */
	.p2align 4
	.type vsperf_arch_pretend, @function
	LABEL vsperf_arch_pretend
	.cfi_startproc
	jmp 1f
2:	ret
	.p2align 6
1:	push $PROBE_ENTER + PROBE_PRETEND
	.cfi_adjust_cfa_offset 8
	SAVE rax
	lea 3f(%rip), %rax
	jmp *vsperf_binary_entry@GOTPCREL(%rip)
	.cfi_def_cfa_offset 8
3:	jmp 2b
	.cfi_endproc
	.size vsperf_arch_pretend, . - vsperf_arch_pretend

	.section .rodata.in_thread, "a"
	.long 0

	.section .note.GNU-stack, "", @progbits
