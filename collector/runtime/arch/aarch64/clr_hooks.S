/*
 * The hooks that .NET compiles into a method. They get the method's id in x10 and its caller's stack
 * pointer in x11. They must keep x0 to x8, as the runtime's C code does the vector registers.
 */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/runtime/arch/binary.h"

.macro HOOK name, handler
	ROUTINE \name
	PUSH x8, x30
	.cfi_offset x30, -8
	PUSH x0, x1
	PUSH x2, x3
	PUSH x4, x5
	PUSH x6, x7
	mov x0, x10
	mov x1, x11
	bl \handler
	POP x6, x7
	POP x4, x5
	POP x2, x3
	POP x0, x1
	POP x8, x30
	.cfi_restore x30
	ret
	END \name
.endm

	HOOK vsperf_clr_enter, vsperf_method_enter
	HOOK vsperf_clr_leave, vsperf_method_exit

.macro CALL_HOOK offset
	mov x10, #PROBE_PRETEND
	add x11, sp, #16
	adrp x16, vsperf_arch_clr_hooks + \offset
	ldr x16, [x16, :lo12:vsperf_arch_clr_hooks + \offset]
	blr x16
.endm

/* As .NET compiles an empty method. */
	ROUTINE vsperf_clr_pretend
	PUSH x29, x30
	.cfi_offset x30, -8
	CALL_HOOK 0
	CALL_HOOK 8
	POP x29, x30
	.cfi_restore x30
	ret
	END vsperf_clr_pretend

	.section .data.rel.ro, "aw"
	.p2align 3
	.type vsperf_arch_clr_hooks, %object
	LABEL vsperf_arch_clr_hooks
	.quad vsperf_clr_enter, vsperf_clr_leave, vsperf_clr_pretend
	.size vsperf_arch_clr_hooks, . - vsperf_arch_clr_hooks
