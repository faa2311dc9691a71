/* The thunks that modules' imports are pointed at. */
#include "collector/runtime/arch/x86_64/thunk.inc"

#define DEFINE(name, handler) THUNK vsperf_thunk_##name, handler, *vsperf_real_##name(%rip);

JUMP_THUNKS(DEFINE)
CLEANUP_THUNKS(DEFINE)
PROCESS_THUNKS(DEFINE)

/* The real function must see the caller's return address, so it is reached by a jump. */
	.globl vsperf_thunk_dl_iterate_phdr
	.hidden vsperf_thunk_dl_iterate_phdr
	.type vsperf_thunk_dl_iterate_phdr, @function
vsperf_thunk_dl_iterate_phdr:
	.cfi_startproc
	_CET_ENDBR
	.irp register, rdi, rsi, rdx
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	call vsperf_answer_lookup
	.irp register, rdx, rsi, rdi
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	test %eax, %eax
	jnz 1f
	jmp *vsperf_real_dl_iterate_phdr(%rip)
1:	ret
	.cfi_endproc
	.size vsperf_thunk_dl_iterate_phdr, . - vsperf_thunk_dl_iterate_phdr
