/*
 * The routines that counters' stubs call, as a part of binary_probe.S, whose macros and frame they
 * share. pairs.c says what they look up, and core/counters.h how they find the thread's counters.
 */

.macro COUNT_ROUTINE name
	.p2align 6
	.type \name, @function
	LABEL \name
	.cfi_startproc
.endm

.macro END_ROUTINE name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro ASK function
	mov WHAT, %edi
	lea RETURN_WORD, %rsi
	lea \function(%rip), %rax
	call call_keeping_all
	test %al, %al
.endm

/* Entered as vsperf_binary_entry is. */
	COUNT_ROUTINE vsperf_count_entry
	.cfi_def_cfa_offset 24
	SAVE rax, rdx, rsi, rdi
.Lcount_again:
	mov RETURN_WORD, %rdi
	mov WHAT, %esi
	lea (%rdi, %rsi, 4), %edx
.Lcount_look:
	and $4 * (PAIR_TABLE_ENTRIES - 1), %edx
	lea vsperf_pairs(%rip), %rsi
	mov PAIR_AREA_BYTES(%rsi, %rdx), %eax
	add %rsi, %rax
	mov WHAT, %esi
	cmp PAIR_RETURN_ADDRESS(%rax), %rdi
	jne .Lcount_next
	cmp PAIR_WHAT(%rax), %esi
	jne .Lcount_next
	mov %fs:THREAD_COUNTERS, %rdx; IN_THREAD
	add vsperf_unforked + UNFORKED_COUNTERS_KEY(%rip), %rdx
	jnc .Lcount_slow
	mov PAIR_ID(%rax), %esi
	incq (%rdx, %rsi, 8)
	mov PAIR_SITE(%rax), %rdi
	test %rdi, %rdi
	jnz .Lcount_site
.Lcount_done:
	GO_ON JUMP_TO_BODY
.Lcount_site:
	mov %rdi, RETURN_WORD
	cmpb $0, PAIR_IS_TAIL_CALL(%rax)
	jne .Lcount_done
	GO_ON CALL_FROM_SITE
.Lcount_next:
	add $4, %edx
	cmpl $0, PAIR_WHAT(%rax)
	jne .Lcount_look
.Lcount_slow:
	ASK vsperf_count_slow
	jnz .Lcount_again
	jmp .Lcount_done
	END_ROUTINE vsperf_count_entry

	COUNT_ROUTINE vsperf_count_trigger_entry
	.cfi_def_cfa_offset 24
	SAVE rax, rdx, rsi, rdi
	ASK vsperf_count_trigger
	jz .Lcount_done
	CALL_FROM_SITE
	END_ROUTINE vsperf_count_trigger_entry

/* Entered as vsperf_binary_return is. Only triggers need to hear of a return. */
	COUNT_ROUTINE vsperf_count_return
	.cfi_def_cfa_offset 0
	cmpl $0, %fs:THREAD_ACTIVE_TRIGGERS; IN_THREAD 1
	jne vsperf_binary_return
	push %rax
	.cfi_def_cfa_offset 8
	mov -8(%rsp), %rax
	ret
	END_ROUTINE vsperf_count_return

	COUNT_ROUTINE vsperf_count_renew
	SAVE rax, rdx, rsi, rdi
	lea vsperf_counters_renew(%rip), %rax
	call call_keeping_all
	test %al, %al
	RESTORE rdi, rsi, rdx, rax
	ret
	END_ROUTINE vsperf_count_renew

/* The function's id is in rax, which its stub has saved. */
	COUNT_ROUTINE vsperf_count_check
	SAVE rdx, rsi, rdi
	mov %eax, %edi
	lea vsperf_count_busy(%rip), %rax
	call call_keeping_all
	RESTORE rdi, rsi, rdx
	ret
	END_ROUTINE vsperf_count_check
