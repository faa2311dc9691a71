/*
 * Frees the slots of ended processes and threads, which only the monitor may do, and reads names.
 */
#include "collector/monitor/tasks/slots.h"

#include "collector/machine/machine.h"

#include <sys/mman.h>

static void renew_control(struct control *control)
{
	control->word = (uint64_t)(control_generation(control) + 1) << CONTROL_GENERATION_SHIFT;
	control->name_ready = control->starters = 0;
}

void arena_free_process(struct arena *arena, uint32_t index)
{
	struct process_slot *slot = &arena->processes[index];

	slot->state = SLOT_CLAIMED;
	renew_control(&slot->control);
	slot->pid = slot->watched = slot->lock = slot->awaits_stack = slot->begins_off = 0;
	slot->clock_offset_ns = 0;
	slot->own_code_bytes = 0;
	slot->awaits_patches = slot->code_editors = 0;
	slot->state = SLOT_FREE;
}

/* An emulator may take the advice and do nothing, which the first use finds out. */
static bool remove_pages(uint8_t *start, size_t bytes)
{
	static enum { UNTRIED, WORKS, IS_IGNORED } advice;

	if (advice == UNTRIED)
		*start = 1;
	if (advice == IS_IGNORED || madvise(start, bytes, MADV_REMOVE))
		return false;
	if (advice == UNTRIED)
		advice = *start ? IS_IGNORED : WORKS;
	return advice == WORKS;
}

/* Gives whole pages back too, if that can be done. The page at either end may hold another's. */
static void clear(void *start, size_t bytes)
{
	uintptr_t low = (uintptr_t)start, high = low + bytes;
	uintptr_t first = page_end(low), end = page_start(high);

	if (first >= end || !remove_pages((uint8_t *)first, end - first))
		first = end = high;
	memset(start, 0, first - low);
	memset((void *)end, 0, high - end);
}

static void free_large_ring(struct arena *arena, uint32_t slot)
{
	size_t bytes = sizeof(uint64_t) << arena->layout.large_shift;

	for (uint64_t i = 0; i < arena->layout.large_rings; i++) {
		uint64_t *cells = arena->large_rings + (i << arena->layout.large_shift);

		if (arena->large_owners[i] != slot + 1)
			continue;
		clear(cells, bytes);
		arena->large_owners[i] = 0;
	}
}

static void clear_blocks(const struct arena *arena, struct thread_slot *slot)
{
	uint32_t in_use = atomic_exchange(&slot->blocks_in_use, 0);

	for (uint32_t i = 0; i < THREAD_BLOCKS; i++) {
		void *block = in_use >> i & 1 ? vsperf_block_at(arena, slot, i) : NULL;

		if (block)
			clear(block, vsperf_block_bytes(i));
	}
}

/* The whole ring is cleared: a thread killed inside a message has written beyond its head. */
void arena_free_thread(struct arena *arena, uint32_t index)
{
	struct thread_slot *slot = &arena->threads[index];

	slot->state = SLOT_CLAIMED;
	renew_control(&slot->control);
	memset(arena->small_rings + ((uint64_t)index << SMALL_RING_SHIFT), 0,
	       sizeof(uint64_t) << SMALL_RING_SHIFT);
	free_large_ring(arena, index);
	clear_blocks(arena, slot);
	memset(slot->kernel_name, 0, sizeof(slot->kernel_name));
	slot->tid = slot->abandoned = slot->waiting = slot->answer = slot->timer = 0;
	slot->tail = slot->head = slot->begin_ticks = 0;
	slot->state = SLOT_FREE;
}

bool control_read_name(const struct control *control, char name[NAME_MAX_BYTES])
{
	bool is_ready = control->name_ready == control_generation(control) + 1;

	name[0] = name[NAME_MAX_BYTES - 1] = 0;
	if (is_ready)
		memcpy(name, control->name, NAME_MAX_BYTES - 1);
	return is_ready;
}

void control_note_name(struct recorder *recorder, const struct control *control,
		       struct control_state *state, uint32_t process, uint32_t thread)
{
	char name[NAME_MAX_BYTES];

	if (state->named || !control_read_name(control, name))
		return;
	state->named = true;
	recorder_put(recorder, NAME, name, process, thread, text_of(name));
}
