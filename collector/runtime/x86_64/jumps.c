/* The hidden probes: they tell the monitor where control lands when it does not return. */
#include "collector/runtime/probe.h"
#include "collector/runtime/x86_64/thunks.h"

enum {
	JMP_BUF_RSP = 6,
	POINTER_ROTATION = 17,
	/* No glibc's thread descriptor is smaller, and none keeps its stack's bounds further in. */
	DESCRIPTOR_WORDS = 256,
	DESCRIPTOR_MAX_OFFSET = 1 << 16,
	STACK_MIN_BYTES = 1 << 14,
};

void vsperf_on_setjmp(void *first, void *second, uintptr_t stack)
{
	(void)first;
	(void)second;
	vsperf_probe_hidden(HIDDEN_ANCHOR, stack);
}

/* glibc stores the stack pointer mixed with a secret from the thread's control block. */
void vsperf_on_longjmp(const uintptr_t *buffer)
{
	uintptr_t stored = buffer[JMP_BUF_RSP], secret;

	if (runtime_mode() == MODE_NEVER)
		return;
	__asm__("mov %%fs:0x30, %0" : "=r"(secret));
	vsperf_probe_hidden(HIDDEN_JUMP,
			    (stored >> POINTER_ROTATION | stored << (64 - POINTER_ROTATION)) ^
				    secret);
}

void vsperf_on_getcontext(const ucontext_t *context, void *second, uintptr_t stack)
{
	vsperf_on_setjmp(NULL, second, stack);
	vsperf_probe_address(MESSAGE_SAVE_CONTEXT, (uintptr_t)context);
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
	struct pause pause;
	bool fresh;

	if (runtime_mode() == MODE_NEVER)
		return;
	/* Probes carry no time while collection is off, but switches must be put in order. */
	if (vsperf_thread.ring.off && vsperf_pause(&pause))
		vsperf_resume(&pause, 0, 0);
	fresh = *stack == fresh_context_mark();
	if (fresh)
		vsperf_probe_address(MESSAGE_FIBER_LOW, (uintptr_t)context->uc_stack.ss_sp);
	vsperf_probe_address(MESSAGE_LOAD_CONTEXT, (uintptr_t)context);
	vsperf_probe_hidden(fresh ? HIDDEN_SWITCH_NEW : HIDDEN_SWITCH, (uintptr_t)stack);
}

void vsperf_on_swapcontext(const ucontext_t *from, const ucontext_t *to, uintptr_t stack)
{
	vsperf_on_getcontext(from, NULL, stack);
	if (from != to)
		vsperf_on_setcontext(to);
}

/* The child runs on this thread's stack and ring, and may leave frames open when it calls exec. */
void vsperf_on_vfork(void *first, void *second, uintptr_t stack)
{
	struct pause pause;

	(void)first;
	(void)second;
	if (!vsperf_pause(&pause))
		return;
	vsperf_resume(&pause, cell_probe(CELL_ENTER, HIDDEN_ANCHOR), stack);
	vsperf_thread.vfork_stack = stack;
	vsperf_ring_close();
}

int vsperf_after_sigaltstack(int result, const stack_t *stack)
{
	struct pause pause;

	if (!result && stack && vsperf_pause(&pause)) {
		vsperf_send_signal_stack();
		vsperf_resume(&pause, 0, 0);
	}
	return result;
}

/*
 * pthread_getattr_np allocates, so look for what it would read: two words of the descriptor that
 * give a block which ends just above the descriptor itself.
 */
uintptr_t vsperf_stack_low(uintptr_t high)
{
	const uintptr_t *words = (const uintptr_t *)high;

	for (int i = 0; i + 1 < DESCRIPTOR_WORDS; i++)
		if (words[i] < high && words[i + 1] < words[i] && words[i + 1] >= STACK_MIN_BYTES &&
		    words[i] + words[i + 1] - high < DESCRIPTOR_MAX_OFFSET)
			return words[i];
	return 0;
}
