/*
 * The probe of a leap, as a part of binary_probe.S. rdi, which the stub has saved, holds what the
 * leap is about to load. The call is followed by a nop, whose last 32 bits hold the leap's offset
 * above a byte for its kind. An unwinder stops here, since a leap is half made by now.
 */
	.type vsperf_leap_entry, @function
	LABEL vsperf_leap_entry
	.cfi_startproc
	.cfi_undefined %rip
	_CET_ENDBR
	pushf
	.cfi_adjust_cfa_offset 8
	SAVE rax, rdx, rsi, r10, r8
	mov %rsp, %rdx
	lea vsperf_take_leap(%rip), %rax
	call call_keeping_all
	RESTORE r8, r10, rsi, rdx, rax
	popf
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size vsperf_leap_entry, . - vsperf_leap_entry
