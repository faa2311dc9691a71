/* finisher.h's code with unwind tables, for a thread that is cancelled or sampled there. */
#include "collector/runtime/arch/aarch64/finisher.h"

/*
 * No call leads here, and x30 still belongs to the function that is gone back to. The nop lets an
 * unwinder look at the byte before. The escapes say where [sp, #32] and [sp, #24] lead.
 */
__asm__(".text; .p2align 2; .cfi_startproc; .cfi_signal_frame; .cfi_return_column x17;"
	".cfi_escape 0x0f, 3, 0x8f, 32, 0x06; .cfi_escape 0x10, 17, 2, 0x8f, 24; nop;"
	".globl vsperf_arch_finisher; .hidden vsperf_arch_finisher;"
	"vsperf_arch_finisher:" FINISHER_BODY
	".cfi_def_cfa sp, 0; .cfi_same_value x17;" FINISHER_END ".cfi_endproc");
