/*
 * Calls the function in x4 with x0 to x3, and keeps every vector register. Any system call throws away
 * the predicates and the upper parts of scalable vectors, and ends SME's streaming mode.
 */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/machine/aarch64/stubs.h"

	.arch armv8.2-a+sve

#define SVCR S3_3_C4_C2_2
#define STOP_STREAMING .inst 0xd503427f
#define START_STREAMING .inst 0xd503437f
/* In lengths of a vector: room for the 16 predicates and the first-fault register. */
#define PREDICATE_ROOM 3

.macro PLAIN_PAIR operation, first, second
	\operation q\first, q\second, [sp, #16 * \first]
.endm

.macro PLAIN operation
	PLAIN_PAIR \operation, 0, 1; PLAIN_PAIR \operation, 2, 3
	PLAIN_PAIR \operation, 4, 5; PLAIN_PAIR \operation, 6, 7
	PLAIN_PAIR \operation, 8, 9; PLAIN_PAIR \operation, 10, 11
	PLAIN_PAIR \operation, 12, 13; PLAIN_PAIR \operation, 14, 15
	PLAIN_PAIR \operation, 16, 17; PLAIN_PAIR \operation, 18, 19
	PLAIN_PAIR \operation, 20, 21; PLAIN_PAIR \operation, 22, 23
	PLAIN_PAIR \operation, 24, 25; PLAIN_PAIR \operation, 26, 27
	PLAIN_PAIR \operation, 28, 29; PLAIN_PAIR \operation, 30, 31
.endm

.macro SCALABLE operation
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation p\n, [sp, #\n, mul vl]
	\operation z\n, [sp, #PREDICATE_ROOM + \n, mul vl]
	.endr
	.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation z\n, [sp, #PREDICATE_ROOM + \n, mul vl]
	.endr
.endm

	ROUTINE vsperf_keep_vectors
	PUSH x29, x30
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
	adrp x16, vsperf_vector_features
	ldr w16, [x16, :lo12:vsperf_vector_features]
	tbz w16, #VECTORS_STREAMING, 1f
	mrs x17, SVCR
	tbnz x17, #0, .Lstreaming
1:	tbnz w16, #VECTORS_SCALABLE, .Lscalable
	sub sp, sp, #512
	PLAIN stp
	blr x4
	PLAIN ldp
	b .Ldone

.Lscalable:
	addvl sp, sp, #-32
	addvl sp, sp, #-PREDICATE_ROOM
	SCALABLE str
	rdffr p0.b
	str p0, [sp, #16, mul vl]
	blr x4
	ldr p0, [sp, #16, mul vl]
	wrffr p0.b
	b .Lrestore

/* There is no first-fault register in this mode, and each change of it resets the status. */
.Lstreaming:
	mrs x17, fpsr
	str x17, [sp, #-16]!
	addvl sp, sp, #-32
	addvl sp, sp, #-PREDICATE_ROOM
	SCALABLE str
	STOP_STREAMING
	blr x4
	START_STREAMING
	ldr x17, [x29, #-16]
	msr fpsr, x17
.Lrestore:
	SCALABLE ldr

.Ldone:
	mov sp, x29
	.cfi_def_cfa_register sp
	POP x29, x30
	.cfi_restore x29
	.cfi_restore x30
	ret
	END vsperf_keep_vectors

	.bss
	.p2align 2
	LABEL vsperf_vector_features
	.skip 4
