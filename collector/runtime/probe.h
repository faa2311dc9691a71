/*
 * The probe: the one way that calls reach a ring, whatever their source.
 *
 * A signal handler may run between any two instructions here, write any amount, and never return.
 * The cell is therefore filled by one compare-and-swap against what was read from it earlier. Any
 * write in between changes that cell, so a probe that read stale state fails and takes the slow
 * path. If a handler finds the cell filled but the head not yet moved, the slow path moves it.
 */
#ifndef VSPERF_PROBE_H
#define VSPERF_PROBE_H

#include "collector/runtime/runtime.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define FRESH(value) (*(const volatile __typeof__(value) *)&(value))

enum { PREFETCH_CELLS = 64 };

/* With is_probe, the stack address and the time are added to the cell. */
ALWAYS_INLINE bool ring_try(uint64_t value, bool is_probe, uintptr_t stack, enum mode mode)
{
	const struct runtime *runtime = &vsperf_runtime;
	struct ring *ring = &vsperf_thread.ring;
	uint64_t head = FRESH(ring->head), old, lap, *cell;

	if (unlikely(head >= FRESH(ring->limit)))
		return false;
	cell = FRESH(ring->cells);
	cell += head & FRESH(ring->mask);
	old = FRESH(*cell);
	machine_prefetch_for_write(cell + PREFETCH_CELLS);
	lap = cell_lap(head, FRESH(ring->shift));
	if (unlikely(cell_is_filled(old, lap) ||
		     runtime->arena.header->epoch + *runtime->lineage != FRESH(ring->epoch)))
		return false;

	if (is_probe) {
		stack -= FRESH(ring->stack_base);
		if (unlikely(stack >= STACK_WINDOW_BYTES))
			return false;
		value |= stack >> STACK_WORD_SHIFT << CELL_STACK_SHIFT;
	}
	if (is_probe && likely(!FRESH(ring->off))) {
		uint64_t ticks = mode == MODE_COUNTER ? machine_ticks() : vsperf_portable_ticks();

		ticks -= FRESH(ring->window_start_ticks);
		if (unlikely(ticks >= runtime->arena.layout.window_ticks))
			return false;
		value |= ticks;
	}
	if (unlikely(FRESH(ring->head) != head || !machine_swap(cell, old, value | lap)))
		return false;
	machine_swap(&ring->head, head, head + 1);
	return true;
}

ALWAYS_INLINE void probe(enum cell_kind kind, uint32_t function, uintptr_t stack, enum mode mode)
{
	if (unlikely(!ring_try(cell_probe(kind, function), true, stack, mode)))
		vsperf_probe_slow(cell_probe(kind, function), stack);
}

/* The mode is read first: an IFUNC resolver may be probed before thread-local storage exists. */
ALWAYS_INLINE enum mode runtime_mode(void)
{
	return (enum mode)atomic_load_explicit(&vsperf_runtime.mode, memory_order_acquire);
}

ALWAYS_INLINE uint64_t stack_base_for(uintptr_t stack)
{
	return stack < STACK_WINDOW_BYTES / 2 ? 0 :
						(stack - STACK_WINDOW_BYTES / 2) & -UINT64_C(16);
}

/*
 * A direct-mapped cache from a function's address to its id. An entry is the address, less the bits
 * that choose the entry, above the id, so that it is read and written whole.
 */
enum { CACHE_INDEX_BITS = 18, CACHE_ALIGN_BITS = 4 };

extern __attribute__((visibility("hidden"))) _Atomic uint64_t *vsperf_function_cache;

ALWAYS_INLINE _Atomic uint64_t *cache_entry(uintptr_t address)
{
	return &vsperf_function_cache[cell_field(address, CACHE_ALIGN_BITS, CACHE_INDEX_BITS)];
}

ALWAYS_INLINE uint64_t cache_tag(uintptr_t address)
{
	return (address >> (CACHE_INDEX_BITS + CACHE_ALIGN_BITS) << CACHE_ALIGN_BITS |
		cell_field(address, 0, CACHE_ALIGN_BITS))
	       << CELL_FUNCTION_BITS;
}

#endif
