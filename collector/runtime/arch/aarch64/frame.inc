/*
 * The frame of the routines that stubs and return sites lead to. It begins with what a stub has
 * pushed, and frees x0 to x4, x16, x17 and x30.
 */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/runtime/arch/binary.h"

#define FRAME_BYTES 64
#define NEXT [sp, #32] /* where the stub goes on */
#define RETURN_OFFSET 56
#define RETURN_WORD [sp, #RETURN_OFFSET]

/* A routine that a stub visits. */
.macro VISITED name, alignment=4
	.p2align \alignment
	.type \name, %function
	LABEL \name
	.cfi_startproc
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -8
	BTI_C
.endm

/* A site jumps here with its own address, plus 4, in x30. Make it look like a visit from its caller. */
.macro PASS_SITE
	mov x16, #SITE_AREA_BYTES - 4
	ldr x30, [x30, x16]
	PUSH x17, x30
	.cfi_offset x30, -8
.endm

.macro OPEN_FRAME
	stp x3, x4, [sp, #-48]!
	.cfi_adjust_cfa_offset 48
	stp x1, x2, [sp, #16]
	stp x17, x0, NEXT
.endm

/* Restore all but x16, which gets the address where the stub goes on, and then do this. */
.macro LEAVE instruction:vararg
	.cfi_remember_state
	ldp x3, x4, [sp]
	ldp x1, x2, [sp, #16]
	ldp x16, x0, NEXT
	ldp x17, x30, [sp, #48]
	add sp, sp, #FRAME_BYTES
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	\instruction
	.cfi_restore_state
.endm

.macro JUMP_TO_BODY
	LEAVE br x16
.endm

/* The return word holds the site's start. The site calls the body, which keeps returns predicted. */
.macro CALL_FROM_SITE
	LEAVE br x30
.endm

.macro RETURN
	LEAVE ret
.endm

/* Call a function with x0 to x3, and lose only the registers that the frame frees. */
.macro ASK function
	ADDRESS x4, \function
	bl vsperf_call_keeping_all
.endm

/* The word that a stub has handed over. */
.macro WHAT register
	ldr x17, NEXT
	ldur \register, [x17, #-4]
.endm

/* Put vsperf_thread's address in x16. */
.macro THREAD
	adrp x16, :gottprel:vsperf_thread
	ldr x16, [x16, :gottprel_lo12:vsperf_thread]
	mrs x17, tpidr_el0
	add x16, x16, x17
.endm

.macro UNFORKED register, offset
	adrp \register, vsperf_unforked
	ldr \register, [\register, :lo12:vsperf_unforked + \offset]
.endm

/* Put the item for the hash in w1 into x0, as lookup_next does. Uses x2 and x3. */
.macro LOOK_UP table
	ADDRESS x2, \table
	ldar w3, [x2]
	and w3, w1, w3
	ldp x0, x2, [x2, #LOOKUP_ENTRIES]
	add x0, x0, x3, lsl #1
	ldr x0, [x0]
	add x0, x0, x2
.endm
