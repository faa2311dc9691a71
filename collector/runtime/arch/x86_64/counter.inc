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
	lea RETURN_WORD, %rdx
	lea \function(%rip), %rax
	call call_keeping_all
	test %al, %al
.endm

/* Counters have no window to end, so now and then one asks whether the session still runs. */
.macro LOOK_OUT
	SAVE rax
	mov 8 + BODY, %rdi
	lea vsperf_notice_end(%rip), %rax
	call call_keeping_all
	RESTORE rax
.endm

/* Leaves the pair in rax, the counters in rdx, and the pair's id in rdi. */
.macro COUNT name
.L\name\()_again:
	mov WHAT, %edx
	shl $2, %edx
	add RETURN_WORD, %edx
.L\name\()_look:
	LOOK_UP vsperf_pair_table
	mov RETURN_WORD, %rdi
	cmp PAIR_RETURN_ADDRESS(%rax), %rdi
	jne .L\name\()_next
	mov WHAT, %edi
	cmp PAIR_WHAT(%rax), %edi
	jne .L\name\()_next
	mov %fs:THREAD_COUNTERS, %rdx; IN_THREAD
	add vsperf_unforked + UNFORKED_COUNTERS_KEY(%rip), %rdx
	jnc .L\name\()_slow
	mov PAIR_ID(%rax), %edi
	incq (%rdx, %rdi, 8)
.endm

.macro MISSES name
.L\name\()_next:
	add $4, %edx
	cmpl $0, PAIR_WHAT(%rax)
	jne .L\name\()_look
.L\name\()_slow:
	ASK vsperf_count_slow
	jnz .L\name\()_again
	jmp .L\name\()_done
.endm

/* Entered as vsperf_binary_entry is. */
	COUNT_ROUTINE vsperf_count_entry
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	SAVE rax, rdx, rdi
	COUNT count
	cmpb $1, (%rdx, %rdi, 8)
	je .Lcount_look_out
.Lcount_counted:
	mov PAIR_SITE(%rax), %rdi
	test %rdi, %rdi
	jnz .Lcount_site
.Lcount_done:
	GO_ON JUMP_TO_BODY
.Lcount_site:
	mov %rdi, RETURN_WORD
	cmpb $0, PAIR_IS_TAIL_CALL(%rax)
	jne .Lcount_done
.Lcount_from_site:
	subq $5, RETURN_WORD /* back over the site's call */
	GO_ON CALL_FROM_SITE
.Lcount_look_out:
	LOOK_OUT
	jmp .Lcount_counted
	MISSES count
	END_ROUTINE vsperf_count_entry

/*
 * The same for a function with a cache. A pair takes that over at its first call and at every 256th,
 * so the commonest has it most of the time, and threads seldom write to it.
 */
	COUNT_ROUTINE vsperf_count_caching_entry
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	SAVE rax, rdx, rdi
	COUNT caching
	cmpb $1, (%rdx, %rdi, 8)
	je .Lcaching_take_over
.Lcaching_done:
	GO_ON JUMP_TO_BODY
.Lcaching_take_over:
	imul $1 << PAIR_CACHE_SHIFT, RETURN_WORD, %rax
	or %rdi, %rax
	mov BODY, %rdx
	movslq -4(%rdx), %rdi
	mov %rax, (%rdx, %rdi)
	LOOK_OUT
	jmp .Lcaching_done
	MISSES caching
	END_ROUTINE vsperf_count_caching_entry

	COUNT_ROUTINE vsperf_count_trigger_entry
	.cfi_def_cfa_offset 24
	_CET_ENDBR
	SAVE rax, rdx, rdi
	ASK vsperf_count_trigger
	jz .Lcount_done
	jmp .Lcount_from_site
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
	_CET_ENDBR
	SAVE rax, rdx, rdi
	mov 24(%rsp), %rdi
	lea vsperf_count_renew_for(%rip), %rax
	call call_keeping_all
	test %al, %al
	RESTORE rdi, rdx, rax
	ret
	END_ROUTINE vsperf_count_renew

/* The function's id is in rax, which its stub has saved. */
	COUNT_ROUTINE vsperf_count_check
	_CET_ENDBR
	SAVE rdx, rdi
	mov %eax, %edi
	mov 16(%rsp), %rdx
	lea vsperf_count_busy(%rip), %rax
	call call_keeping_all
	RESTORE rdi, rdx
	ret
	END_ROUTINE vsperf_count_check
