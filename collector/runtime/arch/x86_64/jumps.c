/* Reads x86-64's jmp_buf and ucontext_t, to tell the hidden probes where control will land. */
#include "collector/runtime/arch/x86_64/binary.h"
#include "collector/runtime/arch/x86_64/jump_buffer.h"
#include "collector/runtime/arch/x86_64/thunks.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"

void vsperf_on_longjmp(const uintptr_t *buffer)
{
	struct destination destination;

	if (current_path() == PATH_NONE)
		return;
	if (vsperf_jump_buffer_read(buffer, &destination))
		vsperf_probe_hidden(HIDDEN_JUMP, destination.stack);
	else
		vsperf_runtime.arena.header->omissions[OMITTED_JUMPS]++;
}

/* The C library jumps to a clean-up handler by a call within itself, which no import sees. */
void vsperf_on_cleanup_push(uintptr_t *buffer)
{
	if (current_path() != PATH_NONE && !vsperf_jump_buffer_divert(buffer))
		vsperf_runtime.arena.header->omissions[OMITTED_JUMPS]++;
}

/*
 * A function whose return site is popped is not jumped over: the site tells of its return. Only
 * LEAP_TO_BUFFER may reach libc, and at the entry of a longjmp no vector register is in use.
 */
void vsperf_on_leap(uintptr_t loaded, const struct leap_frame *frame)
{
	int32_t offset_and_kind = (int32_t)load_word(frame->nop + 3);
	enum leap_kind kind = (uint8_t)offset_and_kind;
	uintptr_t landing = (loaded + (uintptr_t)(offset_and_kind >> 8)) & -sizeof(uintptr_t);

	if (kind == LEAP_INTO_KERNEL && (frame->rax == SYS_execve || frame->rax == SYS_execveat))
		vsperf_runtime.follow_exec(
			frame->rax,
			(long[]){ (long)loaded, frame->rsi, frame->rdx, frame->r10, frame->r8 });
	else if (kind == LEAP_INTO_KERNEL)
		vsperf_sandbox_notice(frame->rax, (long)loaded, frame->rsi, frame->rdx);
	else if (kind == LEAP_TO_BUFFER)
		vsperf_on_longjmp((const uintptr_t *)loaded);
	else if (kind == LEAP_ANCHOR)
		vsperf_probe_hidden(HIDDEN_ANCHOR, landing);
	else if (kind == LEAP_RETURN && site_at(((const uintptr_t *)landing)[-1]))
		vsperf_probe_hidden(HIDDEN_LEAP, landing - sizeof(uintptr_t));
	else
		vsperf_probe_hidden(kind == LEAP_BACK ? HIDDEN_LEAP_BACK : HIDDEN_LEAP, landing);
}

static const uintptr_t *context_stack(const ucontext_t *context)
{
	return (const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

/* makecontext leaves this return address on top of a stack that has not run yet. */
static uintptr_t fresh_context_mark(void)
{
	static uintptr_t stack[32];
	static _Atomic uintptr_t mark;
	static ucontext_t context;

	if (!mark) {
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		makecontext(&context, vsperf_before_exec, 0);
		mark = *context_stack(&context);
	}
	return mark;
}

void vsperf_on_setcontext(const ucontext_t *context)
{
	const uintptr_t *stack = context_stack(context);

	if (current_path() != PATH_NONE)
		vsperf_before_switch(context, (uintptr_t)stack, *stack == fresh_context_mark());
}

void vsperf_on_swapcontext(const ucontext_t *from, const ucontext_t *to, uintptr_t stack)
{
	vsperf_on_getcontext(from, NULL, stack);
	if (from != to)
		vsperf_on_setcontext(to);
}
