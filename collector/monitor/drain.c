/*
 * Reads a thread's ring. drain_plain takes the entries and exits that simply nest, without a branch
 * on which of the two it has; take_probe is the general case, and message_take has the rest.
 */
#include "collector/monitor/session.h"

enum {
	BATCH_CELLS = 2048,
	/* Held events normally go out every 100 us. */
	MAX_HELD_EVENTS = 1 << 16,
	PUBLISH_CELLS = 1 << 14,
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

/* How many cells can be read without wrapping or running out of room for their results. */
static size_t make_room(struct thread *thread)
{
	const struct ring_reader *ring = &thread->ring;
	struct timeline *timeline = &thread->timeline;
	struct stack *stack = thread->stacks.current;
	uint64_t size = UINT64_C(1) << ring->shift, count = size - (ring->position & (size - 1));
	size_t room;

	must_succeed(array_reserve(timeline->held, timeline->held.count + 16) &&
		     array_reserve(stack->frames, stack->frames.count + 2));
	room = timeline->held.capacity - timeline->held.count;
	count = count < room ? count : room;
	return count < BATCH_CELLS ? count : BATCH_CELLS;
}

static void drain_plain(struct thread *thread, uint64_t last_ticks)
{
	const size_t count = make_room(thread), recording = thread->recording;
	const struct session_clock *clock = &thread->session->clock;
	const uint32_t *file_ids = thread->session->catalog.file_ids;
	const struct ring_reader ring = thread->ring;
	struct timeline *timeline = &thread->timeline;
	struct stack *stack = thread->stacks.current;

	const uint64_t *cells = &ring.cells[ring.position & ((UINT64_C(1) << ring.shift) - 1)];
	const uint64_t lap = cell_lap(ring.position, ring.shift);
	const unsigned __int128 window = clock_fixed_steps(clock, ring.window_ticks);
	const uint64_t window_ns = clock_ns(clock, ring.window_ticks), step_ns = clock->step_ns;
	const uint64_t fraction = cell_field((uint64_t)window, 0, CLOCK_SCALE_BITS);
	const uint64_t scale = clock->scale;
	struct frame *const first = stack_top(stack), *top = first;
	const struct frame *const last =
		stack->frames.items + (stack->frames.capacity <= STACK_MAX_DEPTH ?
					       stack->frames.capacity - 1 :
					       STACK_MAX_DEPTH);
	struct vsp_event *out = timeline->held.items + timeline->held.count;
	uint64_t time_ns = timeline->last_ns;
	size_t i;

	for (i = 0; i < count; i++) {
		uint64_t cell = __atomic_load_n(&cells[i], __ATOMIC_RELAXED);
		uint64_t enter = (cell ^ lap) >> CELL_KIND_SHIFT;
		uint64_t ticks = cell_field(cell, 0, CELL_TICKS_BITS), next_ns;
		uint64_t address = stack_address(&ring, cell);
		uint32_t id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS);
		uint32_t function = file_ids[id];

		if (enter > CELL_ENTER || ticks > last_ticks || function + 1 <= 1 || top == last ||
		    ((top->id ^ id) & (enter - 1)) ||
		    address - top->address + STACK_REACH_BYTES >
			    STACK_REACH_BYTES + STACK_SLACK_BYTES)
			break;
		top[1] = (struct frame){ address, 0, id, function };
		top += 2 * (ptrdiff_t)enter - 1;
		next_ns = window_ns + ((fraction + ticks * scale) >> CLOCK_SCALE_BITS) * step_ns;
		time_ns = next_ns > time_ns ? next_ns : time_ns;
		*out = (struct vsp_event){ time_ns, { function }, (uint32_t)enter, 0 };
		out += recording;
	}

	thread->ring.position += i;
	stack->frames.count = top - stack->frames.items + 1;
	if (recording) {
		timeline->held.count += i;
		timeline->last_ns = time_ns;
		timeline->recorder->calls += (i + (size_t)(top - first)) / 2;
	}
}

/* Returns false if the cell names no function. */
static bool take_call(struct thread *thread, struct probe *probe, bool enter)
{
	struct session *session = thread->session;
	struct tokens *tokens = &thread->process->tokens;
	struct function_entry entry;

	if (probe->id >= session->arena.layout.functions ||
	    probe->id - FIRST_FUNCTION >= session->arena.header->functions_used)
		return false;
	entry = session->arena.functions[probe->id];
	entry.is_token = entry.is_token && !session->catalog.file_ids[probe->id];
	probe->frame_bytes = at_most(entry.frame_bytes, FRAME_MAX_BYTES);
	if (entry.is_token && !tokens_know(tokens, probe->id))
		thread_catch_up(thread, probe->ticks);
	probe->function = entry.is_token ?
				  tokens_function(tokens, &session->catalog, probe->id, &entry) :
				  catalog_function(&session->catalog, probe->id, &entry);

	if (entry.is_token && !enter)
		stacks_exit_token(thread, probe);
	else if (probe->function == FUNCTION_EXCLUDED)
		return true;
	else if (entry.is_token)
		stacks_enter_token(thread, probe);
	else
		(enter ? stacks_enter : stacks_exit)(thread, probe);
	return true;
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
	if (probe.ticks > until_ticks)
		return MESSAGE_LATER;
	probe.time_ns = clock_ns(&thread->session->clock, probe.ticks);
	if (probe.id < FIRST_FUNCTION)
		stacks_hidden(thread, &probe);
	else if (!take_call(thread, &probe, cell_field(cell, CELL_KIND_SHIFT, 2) == CELL_ENTER))
		return MESSAGE_INVALID;
	thread->ring.position++;
	return MESSAGE_DONE;
}

static void publish(struct thread *thread, struct thread_slot *slot)
{
	slot->tail = thread->ring.position;
	if (slot->waiting && atomic_exchange(&slot->waiting, 0))
		vsperf_futex_wake(&slot->waiting);
}

static bool may_go_fast(const struct thread *thread, uint64_t until_ticks)
{
	return thread->started && until_ticks >= thread->ring.window_ticks &&
	       stack_top(thread->stacks.current)->address &&
	       (!thread->recording || (thread->ring.timed && !thread->timeline.after_gap));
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
			drain_plain(thread, until_ticks - ring->window_ticks);
		cell = cell_at(ring, ring->position);
		/* An empty cell among those that the thread says it has written has been erased. */
		if (!cell_is_filled(cell, cell_lap(ring->position, ring->shift)))
			return ring->position < written ? MESSAGE_INVALID : MESSAGE_DONE;
		if (cell_field(cell, CELL_KIND_SHIFT, 2) <= CELL_ENTER)
			result = take_probe(thread, cell, until_ticks);
		else
			result = message_take(thread, cell, until_ticks);

		if (thread->timeline.held.count > MAX_HELD_EVENTS)
			timeline_estimate(&thread->timeline, thread->timeline.last_ns,
					  thread->recording);
		if (ring->position - published >= PUBLISH_CELLS) {
			published = ring->position;
			publish(thread, slot);
			recorder_hurry(&thread->session->recorder,
				       (int64_t)(slot->head - published) >
					       (INT64_C(3) << ring->shift) / 4);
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
	if (result == MESSAGE_INVALID)
		thread_abandon(thread, "the program wrote over its buffer");
	if (thread->ring.position != before || slot->waiting)
		publish(thread, slot);
	return result != MESSAGE_LATER;
}
