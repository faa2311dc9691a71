/* Reads a jmp_buf, a ucontext_t or a leap, to tell the hidden probes where control will land. */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/arch/jump_buffer.h"
#include "collector/runtime/arch/thunks.h"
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
 * A function whose return site is the target is not jumped over: the site tells of its return. Only
 * LEAP_TO_BUFFER may reach libc, and at the entry of a longjmp no vector register is in use.
 */
void vsperf_on_leap(enum leap_kind kind, uintptr_t landing, uintptr_t target)
{
	if (kind == LEAP_TO_BUFFER)
		vsperf_on_longjmp((const uintptr_t *)landing);
	else if (kind == LEAP_ANCHOR)
		vsperf_probe_hidden(HIDDEN_ANCHOR, landing);
	else if (site_at(target))
		vsperf_probe_hidden(HIDDEN_LEAP, landing - sizeof(uintptr_t));
	else
		vsperf_probe_hidden(kind == LEAP_BACK ? HIDDEN_LEAP_BACK : HIDDEN_LEAP, landing);
}

void vsperf_on_system_call(long number, const long arguments[5])
{
	if (number == SYS_execve || number == SYS_execveat)
		vsperf_runtime.follow_exec(number, arguments);
	else
		vsperf_sandbox_notice(number, arguments[0], arguments[1], arguments[2]);
}

/* makecontext gives this return address to a context that has not run yet. */
static uintptr_t fresh_context_mark(void)
{
	static uintptr_t stack[32];
	static _Atomic uintptr_t mark;
	static ucontext_t context;

	if (!mark) {
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		makecontext(&context, vsperf_before_exec, 0);
		mark = vsperf_cpu_context_place(&context).address;
	}
	return mark;
}

/* A fresh one is named by the return word of its first function. */
void vsperf_on_setcontext(const ucontext_t *context)
{
	struct destination place;
	bool is_fresh;

	if (current_path() == PATH_NONE)
		return;
	place = vsperf_cpu_context_place(context);
	is_fresh = place.address == fresh_context_mark();
	if (is_fresh && !MACHINE_STACKS_RETURN_ADDRESS)
		place.stack -= sizeof(uintptr_t);
	vsperf_before_switch(context, place.stack, is_fresh);
}

void vsperf_on_swapcontext(const ucontext_t *from, const ucontext_t *to, uintptr_t stack)
{
	vsperf_on_getcontext(from, NULL, stack);
	if (from != to)
		vsperf_on_setcontext(to);
}
