/*
 * A part of binary_probe.S: where the stubs of allocators and of captured functions lead. As for a
 * probe, the stack has the caller's rax, the stub's word and the return address, and rax is where the
 * stub goes on.
 */

/* Leaves rdi at the six registers of arguments, and the caller's rax at 8(%rbp). */
.macro OBSERVE
	SAVE rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp register, rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi
	push %\register
	.endr
	mov %rsp, %rdi
.endm

.macro COME_BACK cfa
	lea -72(%rbp), %rsp
	.irp register, rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax, rbp
	pop %\register
	.endr
	.cfi_restore %rbp
	.cfi_def_cfa %rsp, \cfa
.endm

.macro SAVE_FLOATS
	sub $64, %rsp
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	movq %xmm\number, 8 * \number(%rsp)
	.endr
	mov %rsp, %rsi
	and $-16, %rsp
.endm

	.p2align 4
	.type vsperf_allocator_entry, @function
	LABEL vsperf_allocator_entry
	.cfi_startproc
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	OBSERVE
	mov 16(%rbp), %esi
	mov %rax, %rdx
	and $-16, %rsp
	call vsperf_allocator_call
	mov %rax, -8(%rbp)
	COME_BACK 24
	add $16, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size vsperf_allocator_entry, . - vsperf_allocator_entry

	.type vsperf_capture_entry, @function
	LABEL vsperf_capture_entry
	.cfi_startproc
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	OBSERVE
	SAVE_FLOATS
	mov 16(%rbp), %edx
	lea 24(%rbp), %rcx
	call vsperf_capture_arguments
	COME_BACK 24
	mov %rax, 8(%rsp)
	pop %rax
	.cfi_def_cfa_offset 16
	add $8, %rsp
	.cfi_def_cfa_offset 8
	notrack jmp *-8(%rsp)
	.cfi_endproc
	.size vsperf_capture_entry, . - vsperf_capture_entry

/* A site of a captured call comes here in place of vsperf_binary_return, to which this goes on. */
.macro CAPTURE_RETURN name, what
	.type \name, @function
	LABEL \name
	.cfi_startproc
	.cfi_def_cfa_offset 0
	mov %rax, -8(%rsp)
	lea -16(%rsp), %rsp
	.cfi_def_cfa_offset 16
	OBSERVE
	SAVE_FLOATS
	lea 8(%rbp), %rdi
	mov $\what, %edx
	lea 16(%rbp), %rcx
	call vsperf_capture_result
	COME_BACK 16
	lea 16(%rsp), %rsp
	.cfi_def_cfa_offset 0
	jmp vsperf_binary_return
	.cfi_endproc
	.size \name, . - \name
.endm

	CAPTURE_RETURN vsperf_capture_return, 0
	CAPTURE_RETURN vsperf_capture_string_return, 1
