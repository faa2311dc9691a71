/*
 * Reads a thread's ring. nesting.c takes the entries and exits that simply nest; take_probe is the
 * general case, and message_take has the rest.
 */
#include "collector/monitor/session.h"

enum {
	/* Held events normally go out at each reading of the CPU clock. */
	MAX_HELD_EVENTS = 1 << 16,
	PUBLISH_CELLS = 1 << 14,
	BUSY_CELLS = 1 << 12,
};

static uint64_t cell_at(const struct ring_reader *ring, uint64_t position)
{
	return __atomic_load_n(&ring->cells[position & ((UINT64_C(1) << ring->shift) - 1)],
			       __ATOMIC_ACQUIRE);
}

static uint64_t stack_address(const struct ring_reader *ring, uint64_t cell)
{
	return ring->stack_base +
	       (cell_field(cell, CELL_STACK_SHIFT, CELL_STACK_BITS) << STACK_WORD_SHIFT);
}

/* Returns false if the cell names no function. */
static bool take_call(struct thread *thread, struct probe *probe, enum cell_kind kind)
{
	struct session *session = thread->session;
	struct tokens *tokens = &thread->process->tokens;
	uint8_t *source = &session->catalog.sources[probe->id];
	struct function_entry entry;

	if (probe->id >= session->arena.layout.functions)
		return false;
	entry = session->arena.functions[probe->id];
	if (!entry.source || entry.source > SOURCE_BINARY || (*source && *source != entry.source))
		return false;
	*source = (uint8_t)entry.source;
	if (entry.source == SOURCE_TOKENS) {
		if (!tokens_know(tokens, probe->id))
			thread_catch_up(thread, probe->ticks);
		probe->function = tokens_function(tokens, &session->catalog, probe->id, &entry);
		if (kind == CELL_EXIT)
			stacks_exit_token(thread, probe);
		else if (probe->function != FUNCTION_EXCLUDED)
			stacks_enter_token(thread, probe);
		return true;
	}
	probe->function = catalog_function(&session->catalog, probe->id, &entry);
	if (entry.source == SOURCE_BINARY) {
		stacks_enter_binary(thread, probe, kind == CELL_TAIL);
	} else if (probe->function != FUNCTION_EXCLUDED) {
		probe->frame_bytes = at_most(entry.frame_bytes, FRAME_MAX_BYTES);
		(kind == CELL_EXIT ? stacks_exit : stacks_enter)(thread, probe);
	}
	return true;
}

static void sample_time(struct thread *thread, const struct probe *probe)
{
	if (probe->time_ns > thread->timeline.last_ns && probe->id != HIDDEN_STALL_END)
		limiter_note_time(&thread->session->limiter,
				  stack_top(thread->stacks.current)->function,
				  probe->time_ns - thread->timeline.last_ns);
}

static enum message_result take_probe(struct thread *thread, uint64_t cell, uint64_t until_ticks)
{
	struct probe probe = {
		.ticks = thread->ring.window_ticks + cell_field(cell, 0, CELL_TICKS_BITS),
		.address = stack_address(&thread->ring, cell),
		.id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS),
	};

	if (!thread->started)
		return MESSAGE_INVALID;
	if (thread_must_wait(thread, probe.ticks, until_ticks))
		return MESSAGE_LATER;
	probe.time_ns = clock_ns(&thread->session->clock, probe.ticks);
	if (thread->ring.is_sampled)
		sample_time(thread, &probe);
	if (probe.id < FIRST_FUNCTION)
		stacks_hidden(thread, &probe);
	else if (!take_call(thread, &probe, cell_field(cell, CELL_KIND_SHIFT, 2)))
		return MESSAGE_INVALID;
	thread->ring.position++;
	return MESSAGE_DONE;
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

static bool may_go_fast(const struct thread *thread, uint64_t until_ticks)
{
	return thread->started && !thread->ring.is_sampled &&
	       until_ticks >= thread->ring.window_ticks &&
	       stack_top(thread->stacks.current)->address &&
	       (!thread->recording ||
		(thread->ring.timed && !thread->timeline.after_gap &&
		 thread->timeline.last_ns % thread->session->clock.step_ns == 0));
}

/* Returns MESSAGE_DONE once the ring is empty. */
static enum message_result drain(struct thread *thread, struct thread_slot *slot,
				 uint64_t until_ticks)
{
	struct ring_reader *ring = &thread->ring;
	enum message_result result = MESSAGE_DONE;
	uint64_t published = ring->position, written = slot->head;

	while (result == MESSAGE_DONE && !thread->abandoned) {
		uint64_t cell;

		if (may_go_fast(thread, until_ticks))
			thread_drain_nesting(thread, until_ticks);
		cell = cell_at(ring, ring->position);
		/* An empty cell among those that the thread says it has written has been erased. */
		if (!cell_is_filled(cell, cell_lap(ring->position, ring->shift)))
			return ring->position < written ? MESSAGE_INVALID : MESSAGE_DONE;
		if (cell_field(cell, CELL_KIND_SHIFT, 2) != CELL_MESSAGE)
			result = take_probe(thread, cell, until_ticks);
		else
			result = message_take(thread, cell, until_ticks);

		if (thread->timeline.held.count + thread->timeline.run_times.count >
		    MAX_HELD_EVENTS)
			timeline_estimate(&thread->timeline, thread->timeline.last_ns,
					  thread->recording);
		if (ring->position - published >= PUBLISH_CELLS) {
			published = ring->position;
			publish(thread, slot);
			recorder_hurry(&thread->session->recorder, is_nearly_full(ring));
		}
	}
	return result;
}

bool thread_drain(struct thread *thread, uint64_t until_ticks)
{
	struct thread_slot *slot = &thread->session->arena.threads[thread->slot];
	uint64_t before = thread->ring.position;
	enum message_result result;

	if (thread->draining || thread->abandoned)
		return thread->abandoned;
	thread->draining = true;
	result = drain(thread, slot, until_ticks);
	thread->draining = false;
	if (result != MESSAGE_LATER)
		thread->next_ticks = UINT64_MAX;
	if (result == MESSAGE_INVALID)
		thread_abandon(thread, "the program wrote over its buffer");
	thread->session->busy |= thread->ring.position - before > BUSY_CELLS;
	if (thread->ring.position != before || slot->waiting)
		publish(thread, slot);
	return result != MESSAGE_LATER;
}
