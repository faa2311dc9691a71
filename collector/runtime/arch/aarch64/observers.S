/* Where the stubs of allocators and of captured functions lead, and the sites of captured calls. */
#include "collector/runtime/arch/aarch64/frame.inc"

/* Below what a stub has pushed: x0 to x15, x18, the stub's next address, and d0 to d7. */
#define OBSERVED_BYTES 208
#define OBSERVED_FLOATS 144

.macro EACH_PAIR operation
	\operation x0, x1, [sp]
	\operation x2, x3, [sp, #16]
	\operation x4, x5, [sp, #32]
	\operation x6, x7, [sp, #48]
	\operation x8, x9, [sp, #64]
	\operation x10, x11, [sp, #80]
	\operation x12, x13, [sp, #96]
	\operation x14, x15, [sp, #112]
	\operation x18, x17, [sp, #128]
.endm

.macro OBSERVE
	sub sp, sp, #OBSERVED_BYTES
	.cfi_adjust_cfa_offset OBSERVED_BYTES
	EACH_PAIR stp
	mov x0, sp
.endm

.macro COME_BACK
	EACH_PAIR ldp
	add sp, sp, #OBSERVED_BYTES
	.cfi_adjust_cfa_offset -OBSERVED_BYTES
.endm

/* w2 has the CAPTURE_ bits. */
.macro CAPTURE function
	add x1, sp, #OBSERVED_FLOATS
	stp d0, d1, [x1]
	stp d2, d3, [x1, #16]
	stp d4, d5, [x1, #32]
	stp d6, d7, [x1, #48]
	add x3, sp, #OBSERVED_BYTES + 8
	ADDRESS x4, \function
	bl vsperf_keep_vectors
	COME_BACK
.endm

	VISITED vsperf_allocator_entry
	OBSERVE
	ldur w1, [x17, #-4]
	mov x2, x17
	bl vsperf_allocator_call
	str x0, [sp]
	COME_BACK
	POP x17, x30
	.cfi_restore x30
	ret
	END vsperf_allocator_entry

	VISITED vsperf_capture_entry
	OBSERVE
	ldur w2, [x17, #-4]
	CAPTURE vsperf_capture_arguments
	mov x16, x17
	POP x17, x30
	.cfi_restore x30
	br x16
	END vsperf_capture_entry

/* A site of a captured call comes here in place of vsperf_binary_return, to which this goes on. */
.macro CAPTURE_RETURN name, what
	ROUTINE \name
	PASS_SITE
	OBSERVE
	mov w2, #\what
	CAPTURE vsperf_capture_result
	b vsperf_binary_return_from_frame
	END \name
.endm

	CAPTURE_RETURN vsperf_capture_return, 0
	CAPTURE_RETURN vsperf_capture_string_return, 1
