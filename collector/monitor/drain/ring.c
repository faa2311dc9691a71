/*
 * Steps through a ring, by the fast loop where it can and else a cell at a time, and gives the
 * cells back to the thread.
 */
#include "collector/monitor/drain/ring.h"

#include "collector/monitor/drain/cells.h"
#include "collector/monitor/stacks/nesting.h"
#include "collector/monitor/tasks/threads.h"

enum {
	/* Held events normally go out at each reading of the CPU clock. */
	MAX_HELD_EVENTS = 1 << 16,
	PUBLISH_CELLS = 1 << 14,
	BUSY_CELLS = 1 << 12,
	BATCH_CELLS = 2048,
	LAST_WINDOW_CELLS = 256,
};

static uint64_t cell_at(const struct ring_reader *ring, uint64_t position)
{
	return __atomic_load_n(&ring->cells[position & ((UINT64_C(1) << ring->shift) - 1)],
			       __ATOMIC_ACQUIRE);
}

static void vacate(struct ring_reader *ring)
{
	const uint64_t size = UINT64_C(1) << ring->shift;

	for (uint64_t count; ring->vacated < ring->position; ring->vacated += count) {
		uint64_t index = ring->vacated & (size - 1);

		count = ring->position - ring->vacated;
		count = count < size - index ? count : size - index;
		cells_vacate(ring->cells + index, ring->vacated + size, count);
	}
}

/* The tail releases the vacant cells, and any answer. */
static void publish(struct thread *thread, struct thread_slot *slot)
{
	vacate(&thread->ring);
	slot->tail = thread->ring.position;
	if (slot->waiting && atomic_exchange(&slot->waiting, 0))
		vsperf_futex_wake(&slot->waiting);
}

static bool is_nearly_full(const struct ring_reader *ring)
{
	uint64_t ahead = ring->position + (UINT64_C(3) << ring->shift) / 4;

	return cell_is_filled(cell_at(ring, ahead), cell_lap(ahead, ring->shift));
}

static const uint64_t *cell_to_read(const struct ring_reader *ring)
{
	return &ring->cells[cell_field(ring->position, 0, (int)ring->shift)];
}

/* Only in the window that the pass ends in are the cells' times looked at for this. */
static const uint64_t *batch_end(const struct thread *thread, uint64_t until_ticks)
{
	const struct ring_reader *ring = &thread->ring;
	const uint64_t *cell = cell_to_read(ring),
		       *end = ring->cells + (UINT64_C(1) << ring->shift);
	uint64_t last_ticks = until_ticks - ring->window_ticks,
		 lap = cell_lap(ring->position, ring->shift);

	end = end - cell > BATCH_CELLS ? cell + BATCH_CELLS : end;
	if (!thread->stacks.is_timed || last_ticks >= thread->recording->arena->layout.window_ticks)
		return end;
	for (end = end - cell > LAST_WINDOW_CELLS ? cell + LAST_WINDOW_CELLS : end; cell < end;
	     cell++) {
		uint64_t bits = __atomic_load_n(cell, __ATOMIC_ACQUIRE);

		if (!cell_is_filled(bits, lap) || cell_field(bits, 0, CELL_TICKS_BITS) > last_ticks)
			break;
	}
	return cell;
}

static void take_nesting(struct thread *thread, uint64_t until_ticks)
{
	const struct session_clock *clock = thread->recording->clock;
	struct ring_reader *ring = &thread->ring;
	const uint64_t *cells = cell_to_read(ring);

	if (!thread->started || ring->is_studied || thread->recording->mode == MODE_COUNT ||
	    until_ticks < ring->window_ticks || !nesting_is_possible(&thread->stacks, clock))
		return;
	ring->position += nesting_take(
		&thread->stacks,
		(struct cell_span){ cells, (size_t)(batch_end(thread, until_ticks) - cells),
				    cell_lap(ring->position, ring->shift), ring->stack_base,
				    ring->window_ticks },
		clock);
}

/* Returns CELL_TAKEN once the ring is empty. */
static enum cell_result drain(struct thread *thread, struct thread_slot *slot, uint64_t until_ticks)
{
	struct ring_reader *ring = &thread->ring;
	enum cell_result result = CELL_TAKEN;
	uint64_t published = ring->position, written = slot->head;

	while (result == CELL_TAKEN && !thread->abandoned) {
		uint64_t cell;

		/* Notes come in rows, for which the fast loop is not worth starting. */
		if (cell_field(cell_at(ring, ring->position), CELL_KIND_SHIFT, 2) != CELL_MESSAGE)
			take_nesting(thread, until_ticks);
		cell = cell_at(ring, ring->position);
		/* An empty cell among those that the thread says it has written has been erased. */
		if (!cell_is_filled(cell, cell_lap(ring->position, ring->shift)))
			return ring->position < written ? CELL_INVALID : CELL_TAKEN;
		if (cell_field(cell, CELL_KIND_SHIFT, 2) != CELL_MESSAGE)
			result = probe_take(thread, cell, until_ticks);
		else
			result = message_take(thread, cell, until_ticks);

		if (thread->timeline.held.count + thread->timeline.run_times.count >
		    MAX_HELD_EVENTS)
			timeline_estimate(&thread->timeline, thread->timeline.last_ns,
					  thread->stacks.is_on);
		if (ring->position - published >= PUBLISH_CELLS) {
			published = ring->position;
			publish(thread, slot);
			recorder_hurry(&thread->recording->recorder, is_nearly_full(ring));
		}
	}
	return result;
}

bool thread_drain(struct thread *thread, uint64_t until_ticks)
{
	struct thread_slot *slot = thread_slot(thread);
	uint64_t before = thread->ring.position;
	enum cell_result result;

	if (thread->ring.draining || thread->abandoned)
		return thread->abandoned;
	thread->ring.draining = true;
	result = drain(thread, slot, until_ticks);
	thread->ring.draining = false;
	if (result != CELL_LATER)
		thread->ring.next_ticks = UINT64_MAX;
	if (result == CELL_INVALID)
		thread_abandon(thread, "the program wrote over its buffer");
	if (!thread->is_on)
		thread->process->wasted_calls += (uint32_t)(thread->ring.position - before) / 2;
	thread->recording->is_busy |= thread->ring.position - before > BUSY_CELLS;
	if (thread->ring.position != before || slot->waiting)
		publish(thread, slot);
	return result != CELL_LATER;
}

/*
 * The thread whose next event comes first, if that is by *until_ticks. That bound is then lowered
 * to the next event of any other thread.
 */
static struct thread *earliest(const struct process *process, uint64_t *until_ticks)
{
	struct thread *first = NULL;

	for (struct thread *thread = process->threads; thread; thread = thread->next) {
		if (thread->ring.draining || thread->abandoned)
			continue;
		if (!thread->ring.next_ticks)
			thread_drain(thread, 0);
		if (thread->ring.next_ticks > *until_ticks)
			continue;
		if (first && thread->ring.next_ticks >= first->ring.next_ticks) {
			*until_ticks = thread->ring.next_ticks;
			continue;
		}
		if (first)
			*until_ticks = first->ring.next_ticks;
		first = thread;
	}
	return first;
}

/* They are merged in order of time, so none of them needs to catch up in its turn. */
void thread_drain_others(void *thread, uint64_t until_ticks)
{
	struct process *process = ((struct thread *)thread)->process;
	uint64_t bound = until_ticks;

	if (process->merging)
		return;
	process->merging = true;
	for (struct thread *other; (other = earliest(process, &bound)); bound = until_ticks)
		thread_drain(other, bound);
	process->merging = false;
}
