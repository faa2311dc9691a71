/*
 * The window's queue. A thread's end follows its chunks and marks there, and a process's end
 * follows its threads', so nothing that is kept refers to a member that has been dropped.
 */
#include "collector/monitor/window/store.h"

#include <stdlib.h>

struct window *window_new(uint64_t most_bytes, uint32_t step_ns)
{
	struct window *window = must_calloc(1, sizeof(*window));

	window->most_bytes = most_bytes;
	window->step_ns = step_ns;
	must_succeed(!vsp_decoder_new(&window->decoder, NULL, NULL));
	return window;
}

void window_free(struct window *window)
{
	if (!window)
		return;
	tape_release(&window->tape);
	records_release(window);
	vsp_decoder_free(window->decoder);
	codec_release(&window->codec);
	buffer_release(&window->scratch);
	free(window);
}

static void drop_oldest(struct window *window)
{
	struct item *item = window->oldest;

	if (item->kind == ITEM_CHUNK)
		chunk_pass(window, item->member);
	else if (item->kind == ITEM_THREAD_END)
		member_free(&window->threads, item->member);
	else if (item->kind == ITEM_PROCESS_END)
		member_free(&window->processes, item->member);
	if (item->time_ns >= window->horizon_ns)
		window->horizon_ns = item->time_ns + 1;
	window->bytes -= item->bytes;
	window->oldest = item->next;
	tape_drop_oldest(&window->tape);
}

struct item *queue_add(struct window *window, enum item_kind kind, uint64_t time_ns, size_t bytes,
		       size_t owned_bytes)
{
	struct item *item = tape_add(&window->tape, bytes);

	*item = (struct item){ .kind = kind, .time_ns = time_ns, .bytes = bytes + owned_bytes };
	*(window->oldest ? &window->newest->next : &window->oldest) = item;
	window->newest = item;
	window->bytes += item->bytes;
	return item;
}

void queue_trim(struct window *window)
{
	while (window->bytes > window->most_bytes && window->oldest != window->newest)
		drop_oldest(window);
}

void window_drop_before(struct window *window, uint64_t time_ns)
{
	while (window->oldest && window->oldest->time_ns < time_ns)
		drop_oldest(window);
}

void window_note_harvest(struct window *window, uint64_t time_ns)
{
	queue_add(window, ITEM_HARVEST, time_ns, sizeof(struct item), 0);
	queue_trim(window);
}

void window_freeze(struct window *window)
{
	window->most_bytes = UINT64_MAX;
}

uint64_t window_bytes(const struct window *window)
{
	return window->bytes;
}

/* The latest harvest by the time that is wanted, or else the first after it. */
uint64_t window_start_ns(const struct window *window, uint64_t wanted_ns)
{
	uint64_t start_ns = wanted_ns > window->horizon_ns ? wanted_ns : window->horizon_ns;
	bool has_harvest = !window->horizon_ns, has_counts = false;
	uint64_t harvest_ns = 0;

	for (const struct item *item = window->oldest; item; item = item->next) {
		if (item->kind != ITEM_HARVEST || item->time_ns < window->horizon_ns)
			continue;
		has_counts = true;
		if (has_harvest && item->time_ns > start_ns)
			break;
		harvest_ns = item->time_ns;
		has_harvest = true;
	}
	start_ns = has_counts ? harvest_ns : start_ns;
	return start_ns + (window->step_ns - start_ns % window->step_ns) % window->step_ns;
}
