/* The machine code that jump_buffer.h declares. */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/runtime/arch/jump_buffer.h"

	ROUTINE vsperf_known_setjmp
	PUSH x29, x30
	.cfi_offset x30, -8
	bl _setjmp
1:	mov x0, sp
	adr x1, 1b
	POP x29, x30
	.cfi_restore x30
	ret
	END vsperf_known_setjmp

/* A landing stands in for a return from setjmp, so only x0 and the callee's registers matter. */
	.balign LANDING_BYTES
	.type vsperf_landings, %function
	LABEL vsperf_landings
	.cfi_startproc
	.cfi_undefined x30
	.set index, 0
	.rept LANDINGS
	BTI_JC
	mov x17, #index
	b 1f
	.balign LANDING_BYTES
	.set index, index + 1
	.endr
1:	ADDRESS x16, vsperf_landing_addresses
	ldr x30, [x16, x17, lsl #3]
	PUSH x0, x30
	.cfi_offset x30, -8
	add x0, sp, #16
	bl vsperf_on_landing
	POP x0, x30
	.cfi_same_value x30
	br x30
	END vsperf_landings
