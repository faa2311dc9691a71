/* Where the binary probe and the counters come when their own few instructions will not do. */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/counters.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/triggers.h"

enum { PORTABLE_LOOKS = 1021, CHECKS_PER_WAIT = 8 };

#define AT(type, member, offset) _Static_assert(offsetof(struct type, member) == (offset), #member)
AT(thread, ring.head, RING_HEAD);
AT(thread, ring.limits[FORM_TIMED], RING_TIMED_LIMIT);
AT(thread, ring.limits[FORM_UNTIMED], RING_UNTIMED_LIMIT);
AT(thread, ring.first_cell_word, RING_FIRST_CELL_WORD);
AT(thread, ring.return_bits, RING_RETURN_BITS);
AT(thread, ring.mask, RING_MASK);
AT(thread, ring.lap, RING_LAP);
AT(thread, ring.epoch, RING_EPOCH);
AT(thread, ring.window_start_ticks, RING_WINDOW_START);
AT(thread, ring.stack_base, RING_STACK_BASE);
AT(unforked, cycle_window_ticks, UNFORKED_CYCLE_WINDOW);
AT(thread, counters, THREAD_COUNTERS);
AT(thread, active_triggers, THREAD_ACTIVE_TRIGGERS);
AT(thread, pretends, THREAD_PRETENDS);
AT(unforked, counters_key, UNFORKED_COUNTERS_KEY);
AT(unforked, header, UNFORKED_HEADER);
AT(arena_header, epoch, 0);
_Static_assert(PROBE_FUNCTION_SHIFT == CELL_FUNCTION_SHIFT &&
		       PROBE_STACK_SHIFT == CELL_STACK_SHIFT - STACK_WORD_SHIFT &&
		       PROBE_STACK_MASK == STACK_WINDOW_BYTES - 8 &&
		       PROBE_ENTER == CELL_ENTER << CELL_FUNCTION_BITS &&
		       PROBE_TAIL == CELL_TAIL << CELL_FUNCTION_BITS &&
		       PROBE_RETURN == HIDDEN_RETURN && PROBE_PRETEND == FIRST_FUNCTION - 1,
	       "cells");

bool vsperf_notice_end(uintptr_t stub)
{
	if (vsperf_in_session())
		return false;
	vsperf_runtime.vet_stub(stub);
	return true;
}

/* A return's probe runs in no stub. */
static enum probe_path path_for(uint64_t cell, uintptr_t stack)
{
	enum probe_path path = current_path();

	if (path == PATH_NONE && cell >> CELL_KIND_SHIFT != CELL_EXIT)
		vsperf_notice_end(stub_of_entry((const uintptr_t *)stack));
	return path;
}

/*
 * Some probe comes here at the end of each window, so a busy one soon finds that it is excluded.
 * Under the portable clock they all do, and so only a few of those look.
 */
void vsperf_binary_slow(uint64_t cell, uintptr_t stack)
{
	uint32_t id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS);
	enum probe_path path = path_for(cell, stack);
	struct pause pause;

	if (path == PATH_NONE)
		return;
	if (vsperf_runtime.arena.functions[id].wish &&
	    (path != PATH_PORTABLE || vsperf_thread.ring.head % PORTABLE_LOOKS < 2) &&
	    vsperf_pause(&pause)) {
		vsperf_runtime.remove_excluded(id);
		vsperf_resume(&pause, 0, 0);
	}
	probe((enum cell_kind)(cell >> CELL_KIND_SHIFT), id, stack, path);
}

/*
 * A counter comes here every 65,536 calls. Only the monitor can find that it costs too much, and no
 * full ring holds the thread back while the monitor is behind, so now and then the thread waits.
 */
void vsperf_count_busy(uint32_t id, uintptr_t stub)
{
	static __thread uint8_t checks __attribute__((tls_model("initial-exec")));
	bool waits = ++checks % CHECKS_PER_WAIT == 0;
	struct pause pause;

	if (!vsperf_runtime.vet_stub(stub) || current_path() == PATH_NONE ||
	    (!waits && vsperf_runtime.arena.functions[id].wish != WISH_NOTHING) ||
	    !vsperf_pause(&pause))
		return;
	if (vsperf_runtime.arena.functions[id].wish == WISH_COUNTER)
		vsperf_ring_wait();
	if (vsperf_runtime.arena.functions[id].wish == WISH_NOTHING)
		vsperf_runtime.remove_excluded(id);
	vsperf_resume(&pause, 0, 0);
}

void vsperf_binary_trigger(uint64_t cell, uintptr_t stack)
{
	enum probe_path path = path_for(cell, stack);

	if (path != PATH_NONE)
		vsperf_triggers_call(cell, stack, 0, path);
}

bool vsperf_count_renew_for(uintptr_t stub)
{
	return vsperf_runtime.vet_stub(stub) && vsperf_counters_renew();
}
