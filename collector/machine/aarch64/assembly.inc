/*
 * What every file of aarch64 assembly begins with. Each routine has a landing pad, so the file is
 * marked as fit for whatever protection of branches the C files are compiled with.
 */
#define BTI_C hint #34
#define BTI_JC hint #38
#define XPACLRI hint #7

.macro LABEL name
	.globl \name
	.hidden \name
\name:
.endm

.macro ROUTINE name, alignment=4
	.p2align \alignment
	.type \name, %function
	LABEL \name
	.cfi_startproc
	BTI_C
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro PUSH first, second
	stp \first, \second, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
.endm

.macro POP first, second
	ldp \first, \second, [sp], #16
	.cfi_adjust_cfa_offset -16
.endm

.macro ADDRESS register, symbol
	adrp \register, \symbol
	add \register, \register, :lo12:\symbol
.endm

	.set .Lfeatures, 0
#ifdef __ARM_FEATURE_BTI_DEFAULT
	.set .Lfeatures, .Lfeatures | 1
#endif
#ifdef __ARM_FEATURE_PAC_DEFAULT
	.set .Lfeatures, .Lfeatures | 2
#endif
#ifdef __ARM_FEATURE_GCS_DEFAULT
	.set .Lfeatures, .Lfeatures | 4
#endif
	.if .Lfeatures
	.section .note.gnu.property, "a"
	.p2align 3
	.long 4, 16, 5 /* the sizes of the name and of the rest, and NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.long 0xc0000000, 4, .Lfeatures, 0
	.endif

	.section .note.GNU-stack, "", %progbits
	.text
