/* The code of a thunk, as thunks.h describes it. */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/runtime/arch/thunks.h"

/* Leaves the handler's result in x17. */
.macro AROUND handler
	PUSH x8, x30
	.cfi_offset x30, -8
	PUSH x0, x1
	PUSH x2, x3
	PUSH x4, x5
	PUSH x6, x7
	add x2, sp, #80
	adrp x16, :got:\handler
	ldr x16, [x16, :got_lo12:\handler]
	cbz x16, 1f
	blr x16
1:	mov x17, x0
	POP x6, x7
	POP x4, x5
	POP x2, x3
	POP x0, x1
	POP x8, x30
	.cfi_restore x30
.endm
