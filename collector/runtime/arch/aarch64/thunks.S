/* The thunks that modules' imports are pointed at. */
#include "collector/runtime/arch/aarch64/thunk.inc"

.macro JUMP_BY pointer
	adrp x16, \pointer
	ldr x16, [x16, :lo12:\pointer]
	br x16
.endm

.macro THUNK name, handler
	ROUTINE vsperf_thunk_\name
	AROUND \handler
	JUMP_BY vsperf_real_\name
	END vsperf_thunk_\name
.endm

#define DEFINE(name, handler) THUNK name, handler;

JUMP_THUNKS(DEFINE)
CLEANUP_THUNKS(DEFINE)
PROCESS_THUNKS(DEFINE)

/* The real function must see the caller's return address, so it is reached by a jump. */
	ROUTINE vsperf_thunk_dl_iterate_phdr
	AROUND vsperf_answer_lookup
	cbnz w17, 2f
	JUMP_BY vsperf_real_dl_iterate_phdr
2:	mov w0, w17
	ret
	END vsperf_thunk_dl_iterate_phdr
