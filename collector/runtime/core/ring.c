/*
 * Writing to the ring while paused. A thread that finds it full waits for the monitor: nothing is
 * dropped. Every thread starts on a small ring, and moves to a large one if it proves busy.
 */
#include "collector/runtime/core/ring.h"

#include "collector/runtime/core/views.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
	WAIT_US = 20000,
	/* The probes stop this far short of a full ring, so that a pause can end without a wait. */
	SPARE_CELLS = 32,
};

static void use_cells(uint64_t *cells, uint32_t shift, uint64_t start)
{
	struct ring *ring = &vsperf_thread.ring;
	uintptr_t page = page_start((uintptr_t)cells);

	/* Take the page faults now, where they count as overhead. Older kernels refuse. */
	system_call(SYS_madvise, page, (uintptr_t)cells - page + (sizeof(*cells) << shift),
		    MADV_POPULATE_WRITE);
	cells_vacate(cells, start, UINT64_C(1) << shift);
	ring->cells = cells;
	ring->first_cell_word = (uintptr_t)cells / sizeof(*cells);
	ring->shift = shift;
	ring->mask = (UINT64_C(1) << shift) - 1;
	ring->head = start;
}

static uint64_t *view_ring(enum arena_part part, uint64_t index, uint32_t shift)
{
	return vsperf_view_for_thread(part, index * sizeof(uint64_t) << shift,
				      sizeof(uint64_t) << shift);
}

bool vsperf_ring_open(void)
{
	uint64_t *cells = view_ring(PART_SMALL_RINGS, vsperf_thread.index, SMALL_RING_SHIFT);

	if (cells)
		use_cells(cells, SMALL_RING_SHIFT, SMALL_RING_START);
	return cells;
}

/* The first position that the monitor has not read. It may not have reached this ring yet. */
static uint64_t tail(void)
{
	const struct ring *ring = &vsperf_thread.ring;
	uint64_t start =
		ring->shift == SMALL_RING_SHIFT ? SMALL_RING_START : LARGE_RING_START(ring->shift);
	uint64_t read = vsperf_thread.slot->tail;

	return read < start ? start : read;
}

static uint64_t backlog(void)
{
	uint64_t read = tail();

	return read < vsperf_thread.ring.head ? vsperf_thread.ring.head - read : 0;
}

static uint64_t room(void)
{
	uint64_t used = backlog();

	return used > vsperf_thread.ring.mask ? 0 : vsperf_thread.ring.mask + 1 - used;
}

uint64_t vsperf_ring_spare(void)
{
	const struct ring *ring = &vsperf_thread.ring;
	uint64_t free = room(), in_lap = ring->mask + 1 - (ring->head & ring->mask);

	return vsperf_thread.lost ? 0 : free < in_lap ? free : in_lap;
}

void vsperf_ring_reopen(void)
{
	struct ring *ring = &vsperf_thread.ring;
	uint64_t free = room(), lap_end = (ring->head | ring->mask) + 1;
	uint64_t limit = ring->head + (free > SPARE_CELLS ? free - SPARE_CELLS : 0);

	vsperf_thread.slot->head = ring->head;
	ring_set_lap(ring, cell_lap(ring->head, ring->shift));
	ring->limits[FORM_MESSAGE] = limit < lap_end ? limit : lap_end;
	ring->limits[ring->off ? FORM_UNTIMED : FORM_TIMED] = ring->limits[FORM_MESSAGE];
}

void vsperf_ring_close(void)
{
	for (int form = 0; form < CELL_FORMS; form++)
		vsperf_thread.ring.limits[form] = 0;
}

static bool wait_for_backlog(uint64_t most)
{
	struct thread_slot *slot = vsperf_thread.slot;

	slot->head = vsperf_thread.ring.head;
	for (;;) {
		if (slot->abandoned || !vsperf_in_session())
			vsperf_thread.lost = true;
		if (vsperf_thread.lost)
			return false;
		slot->waiting = 1;
		if (backlog() <= most && slot->tail >= vsperf_thread.ring.head - most)
			return true;
		vsperf_thread.waited = true;
		vsperf_ring_doorbell(&vsperf_runtime.arena);
		vsperf_futex_wait(&slot->waiting, 1, WAIT_US);
	}
}

static bool make_room(uint64_t cells)
{
	if (room() >= cells)
		return !vsperf_thread.lost;
	return wait_for_backlog(vsperf_thread.ring.mask / 2);
}

static void store(uint64_t position, uint64_t value)
{
	const struct ring *ring = &vsperf_thread.ring;

	__atomic_store_n(&ring->cells[position & ring->mask],
			 value | cell_lap(position, ring->shift), __ATOMIC_RELEASE);
}

void vsperf_ring_put(uint64_t cell)
{
	if (make_room(1))
		store(vsperf_thread.ring.head++, cell);
}

/* The monitor may have made the cell vacant again. */
static bool is_written(uint64_t position)
{
	const struct ring *ring = &vsperf_thread.ring;
	uint64_t cell = __atomic_load_n(&ring->cells[position & ring->mask], __ATOMIC_RELAXED);

	return cell_is_filled(cell, cell_lap(position, ring->shift)) ||
	       cell == position + ring->mask + 1;
}

/* An interrupted probe may not have moved the head yet, or may have gone on to move it back. */
void vsperf_ring_catch_up(void)
{
	struct ring *ring = &vsperf_thread.ring;

	if (ring->head - ring->sync_head > ring->mask)
		ring->head = ring->sync_head;
	while (ring->head - ring->sync_head <= ring->mask && is_written(ring->head))
		ring->head++;
}

/* A ring that cannot be mapped stays this thread's all the same, so that it tries only once. */
static void enlarge(void)
{
	const struct arena *arena = &vsperf_runtime.arena;
	uint32_t owner = vsperf_thread.index + 1, shift = arena->layout.large_shift;

	for (uint64_t i = 0; i < arena->layout.large_rings && arena->large_owners[i] != owner;
	     i++) {
		uint32_t none = 0;
		uint64_t *cells;

		if (arena->large_owners[i] ||
		    !atomic_compare_exchange_strong(&arena->large_owners[i], &none, owner))
			continue;
		cells = view_ring(PART_LARGE_RINGS, i, shift);
		if (cells) {
			vsperf_ring_put(cell_message(MESSAGE_LARGE_RING, i));
			use_cells(cells, shift, LARGE_RING_START(shift));
		}
		return;
	}
}

void vsperf_ring_prepare(void)
{
	const struct ring *ring = &vsperf_thread.ring;
	uint64_t used = backlog();

	/* A wake-up is slow, and the monitor looks at a busy ring often enough by itself. */
	if (used > ring->mask / (ring->shift == SMALL_RING_SHIFT ? 4 : 2))
		vsperf_ring_doorbell(&vsperf_runtime.arena);
	if (used > ring->mask / 4 && ring->shift == SMALL_RING_SHIFT &&
	    ring->head > 2 * SMALL_RING_START)
		enlarge();
	make_room(UINT64_C(4) * SPARE_CELLS);
}

bool vsperf_body_begin(struct body *body, size_t most)
{
	if (!make_room(1 + body_cells(most)))
		return false;
	*body = (struct body){ .position = vsperf_thread.ring.head + 1 };
	return true;
}

void vsperf_body_add(struct body *body, const void *bytes, size_t size)
{
	struct body at = *body;

	for (const uint8_t *byte = bytes; byte < (const uint8_t *)bytes + size; byte++) {
		at.word |= (uint64_t)*byte << at.word_bits;
		at.word_bits += 8;
		if (at.word_bits == UINT64_C(8) * CELL_BODY_BYTES) {
			store(at.position++, at.word);
			at.word = at.word_bits = 0;
		}
	}
	at.size += size;
	*body = at;
}

void vsperf_body_send(struct body *body, enum message_type type)
{
	if (body->word_bits)
		store(body->position++, body->word);
	store(vsperf_thread.ring.head, cell_message(type, body->size));
	vsperf_thread.ring.head = body->position;
}

void vsperf_ring_send(enum message_type type, const void *bytes, size_t size)
{
	struct body body;

	if (!vsperf_body_begin(&body, size))
		return;
	vsperf_body_add(&body, bytes, size);
	vsperf_body_send(&body, type);
}

uint32_t vsperf_ring_ask_with(enum message_type type, const void *head, size_t size,
			      const char *text)
{
	size_t length = 0;
	struct body body;

	while (text && text[length] && size + length < MESSAGE_MAX_BYTES)
		length++;
	if (vsperf_runtime.arena.layout.has_samples)
		vsperf_ring_send(MESSAGE_WAITS, &(uint64_t){ vsperf_ticks() }, sizeof(uint64_t));
	if (size && vsperf_body_begin(&body, size + length)) {
		vsperf_body_add(&body, head, size);
		vsperf_body_add(&body, length ? text : "", length);
		vsperf_body_send(&body, type);
	}
	return wait_for_backlog(0) ? vsperf_thread.slot->answer : 0;
}

uint32_t vsperf_ring_ask(enum message_type type, const void *body, size_t size)
{
	return vsperf_ring_ask_with(type, body, size, NULL);
}

void vsperf_ring_wait(void)
{
	vsperf_ring_ask(MESSAGE_WAITS, NULL, 0);
}
