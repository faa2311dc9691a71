/*
 * The probe: the one way that calls reach a ring, whatever their source.
 *
 * A signal handler may run between any two instructions here, write any amount, and never return.
 * The cell is therefore filled by one compare-and-swap, which expects it to hold its own position.
 * Any write in between has filled that very cell, so a probe that read stale state fails, and takes
 * the slow path. The head is only a hint, which a probe may leave behind or even move back; a pause
 * puts it right.
 */
#ifndef COLLECTOR_RUNTIME_CORE_PROBE_H
#define COLLECTOR_RUNTIME_CORE_PROBE_H

#include "collector/runtime/core/process.h"
#include "collector/runtime/core/ring.h"
#include "collector/runtime/core/thread.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define FRESH(value) (*(const volatile __typeof__(value) *)&(value))
#define IN_ORDER() atomic_signal_fence(memory_order_seq_cst)

enum { PREFETCH_CELLS = 64 };

#pragma GCC visibility push(hidden)

void vsperf_probe_slow(uint64_t probe, uintptr_t stack);
void vsperf_probe_hidden(enum hidden_probe hidden, uintptr_t stack);
void vsperf_probe_address(enum message_type type, uintptr_t address);
/* Leave only a short window. The time from since_ticks, unless that is 0, was the runtime's. */
bool vsperf_shorten_window(uint64_t since_ticks);

#pragma GCC visibility pop

/* It needs no order: a probe that sees a change pauses, and reads the epoch again there. */
ALWAYS_INLINE bool epoch_has_changed(const struct runtime *runtime, const struct ring *ring)
{
	return atomic_load_explicit(&runtime->arena.header->epoch, memory_order_relaxed) !=
	       ring->epoch;
}

/* Write at head, which the caller has read before all else. A probe gets its address and time. */
ALWAYS_INLINE bool ring_try_at(uint64_t head, uint64_t value, enum cell_form form, uintptr_t stack,
			       enum probe_path path)
{
	const struct runtime *runtime = &vsperf_runtime;
	struct ring *ring = &vsperf_thread.ring;
	uint64_t index, *cell;

	IN_ORDER();
	/* A timed probe may overlook a change until its window ends: the monitor clips it. */
	if (unlikely(head >= ring->limits[form] ||
		     (form != FORM_TIMED && epoch_has_changed(runtime, ring))))
		return false;
	/* A ring only grows, so in this order the cell is the thread's own. */
	index = head & ring->mask;
	IN_ORDER();
	cell = ring->cells + index;
	machine_prefetch_for_write(cell + PREFETCH_CELLS);
	value |= ring->lap;

	if (form != FORM_MESSAGE) {
		stack -= ring->stack_base;
		if (unlikely(stack & ~(uint64_t)(STACK_WINDOW_BYTES - (1 << STACK_WORD_SHIFT))))
			return false;
		value |= stack << (CELL_STACK_SHIFT - STACK_WORD_SHIFT);
	}
	if (form == FORM_TIMED) {
		/* The path is PATH_NONE if another thread has just found the monitor gone. */
		uint64_t ticks = path == PATH_FAST || path == PATH_SELECTIVE ?
					 machine_ticks() :
					 vsperf_portable_ticks();

		ticks -= ring->window_start_ticks;
		if (unlikely(ticks >= runtime->arena.layout.window_ticks))
			return false;
		value |= ticks;
	}
	IN_ORDER();
	if (unlikely(!machine_swap(cell, head, value)))
		return false;
	*(volatile uint64_t *)&ring->head = head + 1;
	return true;
}

ALWAYS_INLINE bool ring_try(uint64_t value, enum cell_form form, uintptr_t stack,
			    enum probe_path path)
{
	return ring_try_at(FRESH(vsperf_thread.ring.head), value, form, stack, path);
}

/* Have the time since the last reading of the clocks counted as overhead. */
ALWAYS_INLINE bool end_stall(enum probe_path path)
{
	return ring_try(cell_probe(CELL_ENTER, HIDDEN_STALL_END), FORM_TIMED,
			FRESH(vsperf_thread.ring.stack_base), path);
}

ALWAYS_INLINE void probe(enum cell_kind kind, uint32_t function, uintptr_t stack,
			 enum probe_path path)
{
	if (unlikely(!ring_try(cell_probe(kind, function), FORM_TIMED, stack, path)))
		vsperf_probe_slow(cell_probe(kind, function), stack);
}

/* Probes read this first: an IFUNC resolver may run before thread-local storage exists. */
ALWAYS_INLINE enum probe_path fast_path(void)
{
	return (enum probe_path)atomic_load_explicit(&vsperf_unforked.path, memory_order_acquire);
}

/* The path to probe in, once a new child has taken its place in the session. */
ALWAYS_INLINE enum probe_path current_path(void)
{
	enum probe_path path = fast_path();

	return likely(path || !vsperf_runtime.path) ? path : vsperf_path_in_child();
}

ALWAYS_INLINE uint64_t stack_base_for(uintptr_t stack)
{
	return stack < STACK_WINDOW_BYTES / 2 ? 0 :
						(stack - STACK_WINDOW_BYTES / 2) & -UINT64_C(16);
}

#endif
