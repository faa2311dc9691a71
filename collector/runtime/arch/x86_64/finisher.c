/* finisher.h's code with unwind tables, for a thread that is cancelled or sampled there. */
#include "collector/runtime/arch/x86_64/finisher.h"

/* The nop lets an unwinder look at the byte before. The escapes say where 32(%rsp) and 24(%rsp)
 * lead. */
__asm__(".text; .cfi_startproc;"
	".cfi_escape 0x0f, 3, 0x77, 32, 0x06; .cfi_escape 0x10, 16, 2, 0x77, 24; nop;"
	".globl vsperf_arch_finisher; .hidden vsperf_arch_finisher;"
	"vsperf_arch_finisher:" FINISHER_BODY
	".cfi_def_cfa %rsp, 0; .cfi_register %rip, %rcx;" FINISHER_END ".cfi_endproc");
