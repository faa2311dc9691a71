/*
 * The binary probe. It keeps every register but the flags, since a compiler may hold values in any
 * register across a call of a function that it can see. LOG is ring_try of probe.h, step for step.
 *
 * With -fcf-protection, cet.h marks the file as fit for both of CET's checks. Each routine that is
 * reached through a pointer begins with endbr64. A site or a body does not, so a branch to one is
 * notrack. Return sites would break a shadow stack, so a process that has one is never patched.
 */
#include "collector/runtime/arch/binary.h"

#include <cet.h>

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
#if SITE_AREA_HAS_HOLES
	/* Writable, allocated and large. clang 14 knows no letter for the last. */
	.section .lbss.sites, "0x10000003", @nobits
#else
	.section .bss.sites, "aw", @nobits
#endif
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
	.cfi_escape DW_CFA_expression, RIP, 15, DW_OP_breg7, MINUS_EIGHT, DW_OP_const1s, 0xfe, \
		DW_OP_and, DW_OP_deref, DW_OP_const1s, 0x100 - SITE_BYTES, DW_OP_and, \
		DW_OP_const4u, WORD(SITE_AREA_BYTES), DW_OP_plus
	.skip SITE_AREA_BYTES
	.cfi_endproc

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

.macro GO_ON leave
	.cfi_remember_state
	\leave
	.cfi_restore_state
.endm

/* Put the item for the hash in edx into rax, as lookup_next does. */
.macro LOOK_UP table
	and \table + LOOKUP_MASK(%rip), %edx
	mov \table + LOOKUP_ENTRIES(%rip), %rax
	mov (%rax, %rdx, 2), %rax
	add \table + LOOKUP_NONE(%rip), %rax
.endm

/*
 * Complete the cell in rdx, with the macro \what for its kind, function and lap, and write it at
 * the position in rdi. The mask is read before the cells' address, since a ring only grows.
 */
.macro WRITE name, what, word
	lea \word, %rax
	sub %fs:RING_STACK_BASE, %rax; IN_THREAD
	test $~PROBE_STACK_MASK, %rax
	jnz .L\name\()_slow
	shl $PROBE_STACK_SHIFT, %rax
	\what
	or %rax, %rdx
	mov %rdi, %rax
	and %fs:RING_MASK, %rdi; IN_THREAD
	add %fs:RING_FIRST_CELL_WORD, %rdi; IN_THREAD
	.ifnc \name, return
	prefetchw 512(, %rdi, 8)
	.endif
	cmpxchg %rdx, (, %rdi, 8)
	jne .L\name\()_slow
	inc %rax
	mov %rax, %fs:RING_HEAD; IN_THREAD
.endm

/* The macro \cell puts the cell's kind and function in rdi. */
.macro HAND_OVER function, cell, word
	\cell
	lea \word, %rdx
	lea \function(%rip), %rax
	call call_keeping_all
.endm

/*
 * Write a cell for the return address at \word, and go on by the macro \leave. Uses rax, rdx and
 * rdi. With no clock to wait for, taken branches are much of the cost, so the path for while
 * collection is off has its own copy.
 */
.macro LOG name, what, cell, word, leave
	mov %fs:RING_HEAD, %rdi; IN_THREAD
	cmp %fs:RING_TIMED_LIMIT, %rdi; IN_THREAD
	jae .L\name\()_untimed
	lfence
	rdtsc
	shl $32, %rdx
	sub %fs:RING_WINDOW_START, %rax; IN_THREAD
	add %rax, %rdx
	cmp vsperf_unforked + UNFORKED_CYCLE_WINDOW(%rip), %rdx
	jae .L\name\()_slow
	WRITE \name, \what, \word
.L\name\()_done:
	GO_ON \leave
	.p2align 5
.L\name\()_untimed:
	cmp %fs:RING_UNTIMED_LIMIT, %rdi; IN_THREAD
	jae .L\name\()_slow
	mov vsperf_unforked + UNFORKED_HEADER(%rip), %rax
	test %rax, %rax
	jz .L\name\()_slow
	mov (%rax), %rdx
	sub %fs:RING_EPOCH, %rdx; IN_THREAD
	jnz .L\name\()_slow
	WRITE \name, \what, \word
	GO_ON \leave
.L\name\()_slow:
	HAND_OVER vsperf_binary_slow, \cell, \word
	jmp .L\name\()_done
.endm

/* In place of LOG, for a function that has triggers. */
.macro TRIGGER name, what, cell, word, leave
	HAND_OVER vsperf_binary_trigger, \cell, \word
.L\name\()_done:
	GO_ON \leave
.endm

	.text
	LABEL vsperf_binary_code

/* An entry's frame, once it has saved the body's address, rdx and rdi. */
#define BODY 16(%rsp)
#define CALLERS_RAX 24(%rsp)
#define WHAT 32(%rsp)
#define RETURN_WORD 40(%rsp)

.macro ADD_WHAT
	or %rax, %rdx
	mov WHAT, %eax
	shl $PROBE_FUNCTION_SHIFT, %rax
	or %fs:RING_LAP, %rax; IN_THREAD
.endm

.macro ENTRY_CELL
	mov WHAT, %edi
	shl $PROBE_FUNCTION_SHIFT, %rdi
.endm

/* The return word holds the site's start. The site calls the body, which writes that word again. */
.macro CALL_FROM_SITE
	mov CALLERS_RAX, %rax
	RESTORE rdi, rdx
	add $32, %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *-8(%rsp)
.endm

.macro JUMP_TO_BODY
	mov CALLERS_RAX, %rax
	RESTORE rdi, rdx
	add $24, %rsp
	.cfi_def_cfa_offset 8
	notrack jmp *-24(%rsp)
.endm

/* On the stack: the caller's rax, the cell's kind and function, the return address. rax is the body. */
.macro ENTRY name, log
	.p2align 6
	.type \name, @function
	LABEL \name
	.cfi_startproc
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	SAVE rax, rdx, rdi
	mov RETURN_WORD, %edx
1:	LOOK_UP vsperf_site_table
	mov SITE_AREA_BYTES(%rax), %rdi
	cmp %rdi, RETURN_WORD
	jne .L\name\()_other_site
.L\name\()_have_site:
	mov %rax, RETURN_WORD
	\log \name, ADD_WHAT, ENTRY_CELL, RETURN_WORD, CALL_FROM_SITE
.L\name\()_other_site:
	lea vsperf_sites(%rip), %rdi
	sub %rdi, %rax
	sub RETURN_WORD, %rdi
	cmp $-SITE_AREA_BYTES, %rdi
	jbe .L\name\()_next_site
	orl $PROBE_TAIL, WHAT
	\log \name\()_tail, ADD_WHAT, ENTRY_CELL, RETURN_WORD, JUMP_TO_BODY
.L\name\()_next_site:
	add $4, %edx
	test %eax, %eax
	jnz 1b
	mov RETURN_WORD, %rdi
	mov BODY, %rdx
	lea vsperf_site_make(%rip), %rax
	call call_keeping_all
	test %rax, %rax
	jnz .L\name\()_have_site
	jmp .L\name\()_tail_done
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
	SAVE rdx, rdi
.macro ADD_RETURN
	or %fs:RING_RETURN_BITS, %rax; IN_THREAD
.endm
.macro RETURN_CELL
	movabs $PROBE_RETURN << PROBE_FUNCTION_SHIFT, %rdi
.endm
.macro RETURN
	RESTORE rdi, rdx, rax
	ret
.endm
	LOG return, ADD_RETURN, RETURN_CELL, 24(%rsp), RETURN
	.cfi_endproc
	.size vsperf_binary_return, . - vsperf_binary_return

/* If the word above the return address is a site, put that site's return address there. Keeps all. */
	.type vsperf_true_return_address, @function
	LABEL vsperf_true_return_address
	.cfi_startproc
	_CET_ENDBR
	pushf
	.cfi_adjust_cfa_offset 8
	SAVE rax, rdx
	mov 32(%rsp), %rax
	lea vsperf_sites(%rip), %rdx
	sub %rdx, %rax
	cmp $SITE_AREA_BYTES, %rax
	jae 1f
	and $-SITE_BYTES, %rax
	mov SITE_AREA_BYTES(%rdx, %rax), %rax
	mov %rax, 32(%rsp)
1:	RESTORE rdx, rax
	popf
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size vsperf_true_return_address, . - vsperf_true_return_address

#include "collector/runtime/arch/x86_64/counter.inc"
#include "collector/runtime/arch/x86_64/leap.inc"
#include "collector/runtime/arch/x86_64/observers.inc"

/*
 * Call rax with rdi and rdx, keeping all others. The runtime is compiled to use no vector or x87
 * register, and calls libc from here only through machine_keep_vectors.
 */
	.type call_keeping_all, @function
call_keeping_all:
	.cfi_startproc
	SAVE rbp
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, rsi, rcx, r8, r9, r10, r11
	push %\register
	.endr
	mov %rdx, %rsi
	and $-16, %rsp
	call *%rax
	lea -48(%rbp), %rsp
	.irp register, r11, r10, r9, r8, rcx, rsi, rbp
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
	_CET_ENDBR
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
