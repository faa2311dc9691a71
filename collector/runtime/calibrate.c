/*
 * Measures what a probe costs, by running the real ones into a ring of its own. The part between a
 * call's own two time stamps is the inner cost; the rest, which falls in its caller, is the outer.
 */
#include "collector/runtime/hooks.h"
#include "collector/runtime/probe.h"

enum { SCRATCH_SHIFT = 8, CALLS = 1 << (SCRATCH_SHIFT - 1), ROUNDS = 9, SCALE = 1024 };

#define PRETEND_FUNCTION ((void *)16)

struct source {
	void (*volatile enter)(void *, void *);
	void (*volatile exit)(void *, void *);
};

static uint64_t scratch[(1 << SCRATCH_SHIFT) + PREFETCH_CELLS];
static atomic_flag scratch_in_use;

static void insert_sorted(uint32_t *values, uint32_t count, uint64_t value)
{
	for (; count && values[count - 1] > value; count--)
		values[count] = values[count - 1];
	values[count] = (uint32_t)value;
}

static uint64_t ticks_of(size_t cell)
{
	return cell_field(scratch[cell], 0, CELL_TICKS_BITS);
}

/* Returns false if the round was disturbed enough to send a probe to the slow path. */
static bool run_round(const struct source *source, enum call_source kind, uint64_t *inner,
		      uint64_t *outer)
{
	const uint64_t start = UINT64_C(1) << SCRATCH_SHIFT;
	struct ring *ring = &vsperf_thread.ring;

	cells_vacate(scratch, start, start);
	*ring = (struct ring){
		.head = start,
		.limits[FORM_TIMED] = 2 * start,
		.cells = scratch,
		.mask = start - 1,
		.lap = cell_lap(start, SCRATCH_SHIFT),
		.shift = SCRATCH_SHIFT,
		.epoch = vsperf_runtime.arena.header->epoch,
		.window_start_ticks = vsperf_ticks(),
		.stack_base = stack_base_for(CALLER_STACK()),
	};
	for (int i = 0; i < CALLS; i++) {
		source->enter(PRETEND_FUNCTION, NULL);
		if (kind != SOURCE_BINARY)
			source->exit(PRETEND_FUNCTION, NULL);
	}
	*inner = *outer = 0;
	for (size_t i = 0; i + 2 < start; i += 2) {
		*inner += ticks_of(i + 1) - ticks_of(i);
		*outer += ticks_of(i + 2) - ticks_of(i + 1);
	}
	return ring->head == 2 * start;
}

static void calibrate_source(const struct source *source, enum call_source kind)
{
	uint32_t inner[ROUNDS], total[ROUNDS], count = 0;
	struct ring saved = vsperf_thread.ring;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t inside, outside;

		if (!run_round(source, kind, &inside, &outside))
			continue;
		insert_sorted(inner, count, inside * SCALE / (CALLS - 1));
		insert_sorted(total, count++, (inside + outside) * SCALE / (CALLS - 1));
	}
	vsperf_thread.ring = saved;
	if (count > ROUNDS / 2) {
		struct message_calibration result = {
			.source = kind,
			.inner = inner[count / 2],
			.outer = total[count / 2] - inner[count / 2],
			.spread = total[3 * count / 4] - total[count / 4],
		};

		vsperf_ring_send(MESSAGE_CALIBRATION, &result, sizeof(result));
	}
}

void vsperf_calibrate(void)
{
	if (atomic_flag_test_and_set(&scratch_in_use))
		return;
	vsperf_function_prime((uintptr_t)PRETEND_FUNCTION);
	calibrate_source(&(struct source){ vsperf_hook_enter, vsperf_hook_exit }, SOURCE_HOOKS);
	calibrate_source(&(struct source){ vsperf_token_enter, vsperf_token_exit }, SOURCE_TOKENS);
#if MACHINE_HAS_BINARY_PROBES
	if (vsperf_runtime.has_binary_probes)
		calibrate_source(&(struct source){ vsperf_binary_pretend }, SOURCE_BINARY);
#endif
	atomic_flag_clear(&scratch_in_use);
}
