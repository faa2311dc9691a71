/*
 * The routines that counters' stubs visit. pairs.c says what they look up, and core/counters.h how they
 * find the thread's counters.
 */
#include "collector/runtime/arch/aarch64/frame.inc"

.macro ASK_ABOUT_ENTRY function
	WHAT w0
	add x1, sp, #RETURN_OFFSET
	ASK \function
	tst w0, #0xff
.endm

/* The pair is in x0. Its return address is acquired, since a stale pair gets its new id first. */
	VISITED vsperf_count_entry, 6
	OPEN_FRAME
.Lagain:
	WHAT w4
	ldr x30, RETURN_WORD
	add w1, w30, w4, lsl #2
.Llook:
	LOOK_UP vsperf_pair_table
	ldar x2, [x0]
	ldp w3, w17, [x0, #PAIR_WHAT]
	cmp x2, x30
	ccmp w3, w4, #0, eq
	b.ne .Lnext
	mov w4, w17
	THREAD
	ldr x2, [x16, #THREAD_COUNTERS]
	UNFORKED x3, UNFORKED_COUNTERS_KEY
	adds x2, x2, x3
	b.cc .Lslow
	add x2, x2, x4, lsl #3
1:	ldxr x3, [x2]
	add x3, x3, #1
	stxr w4, x3, [x2]
	cbnz w4, 1b
	and w3, w3, #0xff
	cmp w3, #1
	b.eq .Llook_out
.Lcounted:
	ldr x1, [x0, #PAIR_SITE]
	cbnz x1, .Lsite
.Ldone:
	JUMP_TO_BODY
.Lsite:
	str x1, RETURN_WORD
	ldrb w2, [x0, #PAIR_IS_TAIL_CALL]
	cbnz w2, .Ldone
.Lfrom_site:
	ldr x1, RETURN_WORD
	sub x1, x1, #4 /* back over the site's call */
	str x1, RETURN_WORD
	CALL_FROM_SITE
/* Counters have no window to end, so now and then one asks whether the session still runs. */
.Llook_out:
	PUSH x0, xzr
	ldr x0, [sp, #16 + 32]
	ASK vsperf_notice_end
	POP x0, xzr
	b .Lcounted
.Lnext:
	add w1, w1, #4
	cbnz w3, .Llook
.Lslow:
	ASK_ABOUT_ENTRY vsperf_count_slow
	b.ne .Lagain
	b .Ldone
	END vsperf_count_entry

	VISITED vsperf_count_trigger_entry
	OPEN_FRAME
	ASK_ABOUT_ENTRY vsperf_count_trigger
	b.eq .Ldone
	b .Lfrom_site
	END vsperf_count_trigger_entry

/* Only triggers need to hear of a return. */
	ROUTINE vsperf_count_return, 6
	PASS_SITE
	THREAD
	ldr w16, [x16, #THREAD_ACTIVE_TRIGGERS]
	cbz w16, 1f
	b vsperf_binary_return_from_frame
1:	POP x17, x30
	.cfi_restore x30
	ret
	END vsperf_count_return

	VISITED vsperf_count_renew
	OPEN_FRAME
	mov x0, x17
	ASK vsperf_count_renew_for
	tst w0, #0xff
	JUMP_TO_BODY
	END vsperf_count_renew

	VISITED vsperf_count_check
	OPEN_FRAME
	ldur w0, [x17, #-4]
	mov x1, x17
	ASK vsperf_count_busy
	JUMP_TO_BODY
	END vsperf_count_check
