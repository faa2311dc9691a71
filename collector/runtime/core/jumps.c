/* The hidden probes: they tell the monitor where control lands when it does not return. */
#include "collector/runtime/core/jumps.h"

#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/timer.h"

void vsperf_on_setjmp(void *first, void *second, uintptr_t stack)
{
	(void)first;
	(void)second;
	vsperf_probe_hidden(HIDDEN_ANCHOR, stack);
}

void vsperf_on_getcontext(const ucontext_t *context, void *second, uintptr_t stack)
{
	vsperf_on_setjmp(NULL, second, stack);
	vsperf_probe_address(MESSAGE_SAVE_CONTEXT, (uintptr_t)context);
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

/* A vfork child's signal stack is its own, though it shares the thread's memory. */
int vsperf_sigaltstack(__typeof__(sigaltstack) *real, const stack_t *stack, stack_t *old)
{
	bool was_held = stack && vsperf_timer_hold();
	int result = real(stack, old);
	struct pause pause;

	if (!result)
		vsperf_timer_hide_stack(old);
	if (!result && stack && vsperf_pause(&pause)) {
		if (!pause.in_vfork_child) {
			vsperf_timer_check_stack();
			vsperf_send_signal_stack();
		}
		vsperf_resume(&pause, 0, 0);
	}
	vsperf_timer_let_go(was_held);
	return result;
}

void vsperf_before_switch(const ucontext_t *context, uintptr_t stack, bool fresh)
{
	struct pause pause;

	/* Probes carry no time while collection is off, but switches must be put in order. */
	if (vsperf_thread.ring.off && vsperf_pause(&pause))
		vsperf_resume(&pause, 0, 0);
	if (fresh)
		vsperf_probe_address(MESSAGE_FIBER_LOW, (uintptr_t)context->uc_stack.ss_sp);
	vsperf_probe_address(MESSAGE_LOAD_CONTEXT, (uintptr_t)context);
	vsperf_probe_hidden(fresh ? HIDDEN_SWITCH_NEW : HIDDEN_SWITCH, stack);
}
