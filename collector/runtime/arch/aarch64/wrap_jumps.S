/* The thunks of a static program, as in x86_64/wrap_jumps.S. */
#include "collector/runtime/arch/aarch64/thunk.inc"

#ifndef PIC
.macro THUNK name, handler
	.weak \handler
	ROUTINE __wrap_\name
	AROUND \handler
	b __real_\name
	END __wrap_\name
.endm

#define DEFINE(name, handler) THUNK name, handler;

JUMP_THUNKS(DEFINE)
#endif
