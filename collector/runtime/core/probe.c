/* What a probe does when one write is not enough, and the probes that are not calls. */
#include "collector/runtime/core/probe.h"

#include "collector/runtime/core/triggers.h"
#include "collector/runtime/core/usage.h"

/*
 * A change of the stack base or of the window is too common to pay for a pause. The member is first
 * set to a value that no probe fits and no other write uses, so that it is not replaced afterwards
 * if a signal handler has announced a value of its own meanwhile.
 */
static bool announce(uint64_t head, uint64_t message, uint64_t *member, uint64_t value)
{
	uint64_t unset = UINT64_C(1) << 63 | head;

	*(volatile uint64_t *)member = unset;
	return ring_try_at(head, message, FORM_MESSAGE, 0, PATH_NONE) &&
	       machine_swap(member, unset, value);
}

static bool move_stack_base(uintptr_t stack)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t base = stack_base_for(stack);

	return announce(FRESH(ring->head),
			cell_message(MESSAGE_STACK_BASE, base >> STACK_WORD_SHIFT),
			&ring->stack_base, base);
}

static bool move_window(enum probe_path path)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t head = FRESH(ring->head), now = vsperf_ticks();
	uint64_t ticks = now - FRESH(ring->sync_ticks), cpu_ns;
	enum message_type type;

	if (head >= FRESH(ring->limits[FORM_TIMED]) || ticks >> READING_BITS ||
	    vsperf_runtime.arena.header->epoch != FRESH(ring->epoch))
		return false;
	cpu_ns = vsperf_cpu_time_ns() - FRESH(ring->sync_cpu_ns);
	if (cpu_ns >> READING_BITS)
		return false;
	type = vsperf_was_preempted(&vsperf_thread.reading, now, ring->sync_cpu_ns + cpu_ns) ?
		       MESSAGE_PREEMPTED_READING :
		       MESSAGE_READING;
	return announce(head, cell_message(type, cpu_ns << READING_BITS | ticks),
			&ring->window_start_ticks, now) &&
	       end_stall(path);
}

bool vsperf_shorten_window(uint64_t since_ticks)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t head = FRESH(ring->head), now = vsperf_ticks();
	uint64_t ticks = now - FRESH(ring->sync_ticks),
		 stall_ticks = since_ticks ? now - since_ticks : 0;

	return head < FRESH(ring->limits[FORM_TIMED]) && !((ticks | stall_ticks) >> READING_BITS) &&
	       announce(head,
			cell_message(MESSAGE_SHORT_WINDOW, stall_ticks << READING_BITS | ticks),
			&ring->window_start_ticks,
			now - short_window_lead_ticks(&vsperf_runtime.arena.layout));
}

/* The CPU clock is still read only once in a whole window. */
static bool move_short_window(enum probe_path path)
{
	uint64_t now = vsperf_ticks();

	vsperf_usage_report();
	if (now - vsperf_thread.reading.ticks < vsperf_runtime.arena.layout.window_ticks)
		return vsperf_shorten_window(now);
	return move_window(path) && vsperf_shorten_window(0);
}

static bool try_probe(uint64_t probe, uintptr_t stack, enum probe_path path)
{
	return ring_try(probe, FORM_UNTIMED, stack, path) ||
	       ring_try(probe, FORM_TIMED, stack, path);
}

static __attribute__((noinline)) void probe_slowest(uint64_t probe, uintptr_t stack)
{
	enum probe_path path = current_path();
	struct pause pause;

	if (path == PATH_NONE || vsperf_thread.paused)
		return;
	if (!vsperf_thread.active_triggers &&
	    stack - FRESH(vsperf_thread.ring.stack_base) >= STACK_WINDOW_BYTES &&
	    move_stack_base(stack) && try_probe(probe, stack, path))
		return;
	if ((usage_is_wanted() ? move_short_window : move_window)(path) &&
	    try_probe(probe, stack, path))
		return;
	if (vsperf_thread.active_triggers)
		vsperf_triggers_probe(probe, stack);
	else if (vsperf_pause(&pause))
		vsperf_resume(&pause, probe, stack);
}

void vsperf_probe_slow(uint64_t probe, uintptr_t stack)
{
	if (!ring_try(probe, FORM_UNTIMED, stack, PATH_NONE))
		probe_slowest(probe, stack);
}

void vsperf_probe_hidden(enum hidden_probe hidden, uintptr_t stack)
{
	enum probe_path path = current_path();

	/* Above a return site, libgcc's stack address is odd, and would take the slowest path. */
	stack &= -(uintptr_t)sizeof(uintptr_t);
	if (path != PATH_NONE && vsperf_thread.active_triggers)
		vsperf_triggers_hidden(hidden, stack, path);
	else if (path != PATH_NONE && vsperf_thread.slot)
		probe(CELL_ENTER, hidden, stack, path);
}

void vsperf_probe_address(enum message_type type, uintptr_t address)
{
	uint64_t cell = cell_message(type, address >> STACK_WORD_SHIFT);
	enum probe_path path = current_path();
	struct pause pause;

	if (path == PATH_NONE || !vsperf_thread.slot || ring_try(cell, FORM_MESSAGE, 0, path) ||
	    !vsperf_pause(&pause))
		return;
	vsperf_ring_put(cell);
	vsperf_resume(&pause, 0, 0);
}
