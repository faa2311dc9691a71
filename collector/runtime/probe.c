/* What a probe does when one write is not enough, and the probes that are not calls. */
#include "collector/runtime/probe.h"

/*
 * Moving to another stack is too common among fibers to pay for a pause. The base is first set to
 * a value that no address fits and no other write uses, so that it is not replaced afterwards if a
 * signal handler has sent a base of its own meanwhile.
 */
static bool move_stack_base(uintptr_t stack, enum mode mode)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t base = stack_base_for(stack), unset = UINT64_C(1) << 63 | FRESH(ring->head);

	*(volatile uint64_t *)&ring->stack_base = unset;
	return ring_try(cell_message(MESSAGE_STACK_BASE, base >> STACK_WORD_SHIFT), false, 0,
			mode) &&
	       machine_swap(&ring->stack_base, unset, base);
}

void vsperf_probe_slow(uint64_t probe, uintptr_t stack)
{
	enum mode mode = runtime_mode();
	struct pause pause;

	if (mode == MODE_NEVER || vsperf_thread.paused)
		return;
	if (stack - FRESH(vsperf_thread.ring.stack_base) >= STACK_WINDOW_BYTES &&
	    move_stack_base(stack, mode) && ring_try(probe, true, stack, mode))
		return;
	if (vsperf_pause(&pause))
		vsperf_resume(&pause, probe, stack);
}

void vsperf_probe_hidden(enum hidden_probe hidden, uintptr_t stack)
{
	enum mode mode = runtime_mode();

	if (mode != MODE_NEVER && vsperf_thread.slot)
		probe(CELL_ENTER, hidden, stack, mode);
}

void vsperf_probe_address(enum message_type type, uintptr_t address)
{
	uint64_t cell = cell_message(type, address >> STACK_WORD_SHIFT);
	enum mode mode = runtime_mode();
	struct pause pause;

	if (mode == MODE_NEVER || !vsperf_thread.slot || ring_try(cell, false, 0, mode) ||
	    !vsperf_pause(&pause))
		return;
	vsperf_ring_put(cell);
	vsperf_resume(&pause, 0, 0);
}
