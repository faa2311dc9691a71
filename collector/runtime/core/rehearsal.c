/*
 * Measures what a probe costs, by running the real ones into the thread's own ring, whose cells are
 * as far from this CPU's cache as the program will find them. They are written with no lap, so the
 * monitor does not take them for filled, and are then made vacant again.
 *
 * The part between a call's own two time stamps is the inner cost; the rest, which falls in its
 * caller, is the outer.
 */
#include "collector/runtime/core/rehearsal.h"

#include "collector/runtime/core/probe.h"

enum { CALLS = REHEARSED_CALLS, CELLS = 2 * CALLS, ROUNDS = 9, SCALE = 1024 };

static void insert_sorted(uint32_t *values, uint32_t count, uint64_t value)
{
	for (; count && values[count - 1] > value; count--)
		values[count] = values[count - 1];
	values[count] = (uint32_t)value;
}

static uint64_t ticks_of(uint64_t cell)
{
	return cell_field(cell, 0, CELL_TICKS_BITS);
}

/* Returns false if the round was disturbed enough to send a probe to the slow path. */
static bool run_round(const struct rehearsal *source, uint64_t start, uint64_t *inner,
		      uint64_t *outer)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t *cells = ring->cells + (start & ring->mask);

	ring->head = start;
	ring->limits[FORM_TIMED] = start + CELLS;
	ring_set_lap(ring, 0);
	ring->stack_base = stack_base_for(CALLER_STACK());
	ring->window_start_ticks = vsperf_ticks();
	if (source->make_calls)
		source->make_calls();
	/* Under the portable clock, keeping the registers is a part of every probe's cost. */
	vsperf_thread.pretends = current_path() != PATH_PORTABLE;
	for (int i = 0; source->enter && i < CALLS; i++) {
		source->enter(PRETEND_FUNCTION, NULL);
		if (source->exit)
			source->exit(PRETEND_FUNCTION, NULL);
	}
	vsperf_thread.pretends = false;
	*inner = *outer = 0;
	for (size_t i = 0; i + 2 < CELLS; i += 2) {
		*inner += ticks_of(cells[i + 1]) - ticks_of(cells[i]);
		*outer += ticks_of(cells[i + 2]) - ticks_of(cells[i + 1]);
	}
	cells_vacate(cells, start, CELLS);
	return ring->head == start + CELLS;
}

/* Each round takes fresh cells, as far as there are any. */
static struct message_calibration measure(const struct rehearsal *source, uint64_t *used,
					  uint64_t spare)
{
	uint32_t inner[ROUNDS], total[ROUNDS], count = 0;
	struct ring saved = vsperf_thread.ring;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t inside, outside;

		if (!run_round(source, saved.head + (*used)++ % (spare / CELLS) * CELLS, &inside,
			       &outside))
			continue;
		outside -= at_most(source->own_ticks, (uint32_t)outside);
		insert_sorted(inner, count, inside * SCALE / (CALLS - 1));
		insert_sorted(total, count++, (inside + outside) * SCALE / (CALLS - 1));
	}
	vsperf_thread.ring = saved;
	if (count <= ROUNDS / 2)
		return (struct message_calibration){ 0 };
	return (struct message_calibration){ .source = source->kind,
					     .inner = inner[count / 2],
					     .outer = total[count / 2] - inner[count / 2],
					     .spread = total[3 * count / 4] - total[count / 4] };
}

bool vsperf_rehearse(const struct rehearsal *source, uint64_t *used)
{
	uint64_t spare = vsperf_ring_spare();
	struct message_calibration result;

	/* Times from samples have nothing subtracted. */
	if (vsperf_runtime.arena.layout.mode != MODE_TRACE)
		return true;
	if (spare < CELLS)
		return false;
	result = measure(source, used, spare);
	if (result.source)
		vsperf_ring_send(MESSAGE_CALIBRATION, &result, sizeof(result));
	return true;
}
