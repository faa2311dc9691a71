/*
 * The binary probe. It keeps every register but x16 and the flags, since a compiler may hold values in
 * any other across a call of a function that it can see. LOG is ring_try of probe.h, step for step.
 */
#include "collector/runtime/arch/aarch64/frame.inc"

/*
 * Complete the cell in x1 with the kind and function in w4, and write it at the position in x0. The
 * mask is read before the cells' address, since a ring only grows.
 */
.macro WRITE name
	ldr x3, [x16, #RING_STACK_BASE]
	add x2, sp, #RETURN_OFFSET
	sub x2, x2, x3
	tst x2, #~PROBE_STACK_MASK
	b.ne .L\name\()_slow
	orr x1, x1, x2, lsl #PROBE_STACK_SHIFT
	orr x1, x1, x4, lsl #PROBE_FUNCTION_SHIFT
	ldp x2, x3, [x16, #RING_MASK]
	orr x1, x1, x3
	and x2, x0, x2
	ldr x3, [x16, #RING_FIRST_CELL_WORD]
	add x2, x2, x3
	lsl x2, x2, #3
	prfm pstl1keep, [x2, #512]
8:	ldxr x3, [x2]
	cmp x3, x0
	b.ne .L\name\()_slow
	stlxr w3, x1, [x2]
	cbnz w3, 8b
	add x0, x0, #1
	str x0, [x16, #RING_HEAD]
.endm

.macro HAND_OVER function
	lsl x0, x4, #PROBE_FUNCTION_SHIFT
	add x1, sp, #RETURN_OFFSET
	ASK \function
.endm

/* Write a cell with the kind and function in w4, and go on by the macro \leave. */
.macro LOG name, leave
	THREAD
	ldr x0, [x16, #RING_HEAD]
	ldr x1, [x16, #RING_TIMED_LIMIT]
	cmp x0, x1
	b.hs .L\name\()_untimed
	isb
	mrs x1, cntvct_el0
	ldr x2, [x16, #RING_WINDOW_START]
	sub x1, x1, x2
	UNFORKED x2, UNFORKED_CYCLE_WINDOW
	cmp x1, x2
	b.hs .L\name\()_slow
.L\name\()_write:
	WRITE \name
.L\name\()_done:
	\leave
.L\name\()_untimed:
	ldr x1, [x16, #RING_UNTIMED_LIMIT]
	cmp x0, x1
	b.hs .L\name\()_slow
	UNFORKED x1, UNFORKED_HEADER
	cbz x1, .L\name\()_slow
	ldr x1, [x1]
	ldr x2, [x16, #RING_EPOCH]
	subs x1, x1, x2
	b.eq .L\name\()_write
.L\name\()_slow:
	HAND_OVER vsperf_binary_slow
	b .L\name\()_done
.endm

/* In place of LOG, for a function that has triggers. */
.macro TRIGGER name, leave
	HAND_OVER vsperf_binary_trigger
.L\name\()_done:
	\leave
.endm

.macro ENTRY name, log
	VISITED \name, 6
	OPEN_FRAME
	ldur w4, [x17, #-4]
	mov w1, w30
1:	LOOK_UP vsperf_site_table
	mov x3, #SITE_AREA_BYTES
	ldr x16, [x0, x3]
	cmp x16, x30
	b.ne .L\name\()_other_site
.L\name\()_have_site:
	str x0, RETURN_WORD
	\log \name, CALL_FROM_SITE
.L\name\()_other_site:
	sub x16, x30, x2
	cmp x16, x3
	b.hs .L\name\()_next_site
	orr w4, w4, #PROBE_TAIL
	\log \name\()_tail, JUMP_TO_BODY
.L\name\()_next_site:
	add w1, w1, #4
	cmp x0, x2
	b.ne 1b
	mov x0, x30
	mov x1, x17
	ASK vsperf_site_make
	WHAT w4
	cbnz x0, .L\name\()_have_site
	b .L\name\()_tail_done
	END \name
.endm

	ENTRY vsperf_binary_entry, LOG
	ENTRY vsperf_binary_trigger_entry, TRIGGER

	ROUTINE vsperf_binary_return, 6
	PASS_SITE
	LABEL vsperf_binary_return_from_frame
	OPEN_FRAME
	mov w4, #PROBE_RETURN
	LOG return, RETURN
	END vsperf_binary_return

/* If x30 is in a site, put that site's return address there. Keeps the flags too. */
	VISITED vsperf_true_return_address
	.cfi_undefined x30
	XPACLRI
	adrp x16, vsperf_sites
	sub x30, x30, x16
	and x16, x30, #-SITE_AREA_BYTES
	cbnz x16, 1f
	and x30, x30, #-SITE_BYTES
	adrp x16, vsperf_sites + SITE_AREA_BYTES
	ldr x30, [x16, x30]
	str x30, [sp, #8]
1:	mov x16, x17
	POP x17, x30
	br x16
	END vsperf_true_return_address

/* Leaves a struct leap_frame on the stack. An unwinder stops here, since a leap is half made by now. */
	VISITED vsperf_leap_entry
	.cfi_undefined x30
	OPEN_FRAME
	mrs x0, nzcv
	PUSH x0, x8
	mov x0, sp
	ASK vsperf_take_leap
	POP x0, x8
	msr nzcv, x0
	JUMP_TO_BODY
	END vsperf_leap_entry

/*
 * Call x4 with x0 to x3. The runtime is compiled to leave x18 alone, but the C library is not. A
 * calibration may run inside such a call, on a stack with no room for a second copy of the vectors.
 */
	ROUTINE vsperf_call_keeping_all
	THREAD
	ldrb w17, [x16, #THREAD_PRETENDS]
	cbz w17, 1f
	mov x16, x4
	br x16
1:	PUSH x18, x30
	.cfi_offset x30, -8
	PUSH x5, x6
	PUSH x7, x8
	PUSH x9, x10
	PUSH x11, x12
	PUSH x13, x14
	PUSH x15, xzr
	bl vsperf_keep_vectors
	POP x15, xzr
	POP x13, x14
	POP x11, x12
	POP x9, x10
	POP x7, x8
	POP x5, x6
	POP x18, x30
	.cfi_restore x30
	ret
	END vsperf_call_keeping_all

/* An empty function with a probe, as a plan would leave it, for the calibration. */
	ROUTINE vsperf_arch_pretend
	b 1f
2:	ret
	.p2align 6
1:	nop
	PUSH x17, x30
	adr x17, 3f
	adrp x16, :got:vsperf_binary_entry
	ldr x16, [x16, :got_lo12:vsperf_binary_entry]
	br x16
	.inst PROBE_ENTER + PROBE_PRETEND
	.cfi_def_cfa_offset 0
3:	BTI_C
	b 2b
	END vsperf_arch_pretend
