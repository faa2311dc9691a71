/* Harvests counters. The program only ever adds to them, so the monitor keeps the values it last
 * saw. */
#include "collector/monitor/tasks/counts.h"

#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/tasks/activity.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	PAIRS_IN_ESCAPE = 4096,
	/* Reading a page gives it memory, so the untouched ones of a larger block are passed over.
	 */
	SMALL_BLOCK_BYTES = 32 << 10,
};

/* No thread makes so many calls between two harvests: the program has written over the counter. */
#define TOO_MANY_CALLS (UINT64_C(1) << 44)

void counts_release(struct counts *counts)
{
	for (int i = 0; i < COUNTER_BLOCKS; i++)
		free(counts->seen[i]);
	free(counts->pairs.items);
	map_release(&counts->numbers);
}

void counts_add(struct thread *thread, uint32_t caller, uint32_t function, uint64_t calls)
{
	struct counts *counts = &thread->counts;
	uint32_t number = map_number(&counts->numbers, map_pair(caller, function));

	must_succeed(number);
	if (number > counts->pairs.count)
		array_push(counts->pairs, (struct pair_count){ caller, function });
	counts->pairs.items[number - 1].calls += calls;
}

/* The file's id, perhaps with FUNCTION_PART, or FUNCTION_EXCLUDED. */
static uint32_t counted_function(struct catalog *catalog, uint64_t id)
{
	struct function_entry entry;

	if (id < FIRST_FUNCTION || id >= catalog->arena->layout.functions)
		return FUNCTION_EXCLUDED;
	entry = catalog->arena->functions[id];
	if (entry.source != SOURCE_BINARY ||
	    (catalog->ids.sources[id] && catalog->ids.sources[id] != SOURCE_BINARY))
		return FUNCTION_EXCLUDED;
	catalog->ids.sources[id] = SOURCE_BINARY;
	return catalog_function(catalog, (uint32_t)id, &entry);
}

/* A caller that is not selected is still the caller. One that starts a program or a thread is none.
 */
static uint32_t caller_at(struct recording *recording, uint32_t module, uint64_t address)
{
	const struct module *found = catalog_module_numbered(&recording->catalog, module);
	const struct place *place;

	if (!found)
		return 0;
	address += (uint64_t)(int32_t)map_get(&found->loose_calls, address);
	place = places_find(&recording->places, module, address);
	if (place->is_runtime || place->is_start_up || !place->start)
		return 0;
	return place->function ?
		       place->function | (place->is_part ? FUNCTION_PART : 0) :
		       catalog_function_at(&recording->catalog, module, place->start, true);
}

void counts_add_by_id(struct thread *thread, uint32_t id, uint64_t calls)
{
	struct recording *recording = thread->recording;
	const struct function_entry entry = recording->arena->functions[id];
	bool is_pair = entry.source == SOURCE_PAIR;
	uint32_t function =
		counted_function(&recording->catalog, is_pair ? entry.module >> 32 : id);
	uint32_t caller, whole = function & ~FUNCTION_PART;

	if (function == FUNCTION_EXCLUDED)
		return;
	caller = is_pair ? caller_at(recording, (uint32_t)entry.module, entry.address) : 0;
	/* A function that goes on into its own part makes no call. */
	if (function != whole && (caller == whole || !is_pair))
		return;
	counts_add(thread, caller & ~FUNCTION_PART, whole, calls);
	limiter_note_counted(&recording->limiter, whole, calls);
}

static void read_counters(struct thread *thread, const _Atomic uint64_t *counters, uint64_t *seen,
			  size_t first, size_t end)
{
	for (size_t id = first; id < end; id++) {
		/* A first call is all that tells the monitor that the id's entry is complete. */
		uint64_t calls =
			atomic_load_explicit(&counters[id], memory_order_acquire) - seen[id];

		if (!calls)
			continue;
		seen[id] += calls;
		if (calls >= TOO_MANY_CALLS)
			thread->process->tasks->spoilt_counters++;
		else if (thread->is_on)
			counts_add_by_id(thread, (uint32_t)id, calls);
		else
			thread->process->wasted_calls += calls;
	}
}

static void read_block(struct thread *thread, uint32_t block)
{
	const struct os *os = thread->recording->os;
	const _Atomic uint64_t *counters = vsperf_block_at(&os->arena, thread_slot(thread), block);
	size_t count = at_most(arena_functions_used(&os->arena),
			       (uint32_t)(vsperf_block_bytes(block) / sizeof(uint64_t)));
	uint64_t **seen = &thread->counts.seen[block];
	off_t start, end;

	if (!counters)
		return;
	if (!*seen)
		*seen = must_calloc(vsperf_block_bytes(block), 1);
	if (count * sizeof(uint64_t) <= SMALL_BLOCK_BYTES) {
		read_counters(thread, counters, *seen, 0, count);
		return;
	}
	start = (const char *)counters - (const char *)os->arena.header;
	end = start + (off_t)(count * sizeof(uint64_t));
	for (off_t data, hole = start;
	     hole < end && (data = lseek(os->arena_fd, hole, SEEK_DATA)) >= 0 && data < end;) {
		hole = lseek(os->arena_fd, data, SEEK_HOLE);
		hole = hole > data && hole < end ? hole : end;
		read_counters(thread, counters, *seen, (size_t)(data - start) / sizeof(uint64_t),
			      (size_t)(hole - start) / sizeof(uint64_t));
	}
}

static void write_pairs(struct thread *thread, size_t first, uint64_t time_ns)
{
	struct recorder *recorder = &thread->recording->recorder;

	escape_begin(&recorder->escape, ESCAPE_CALLS);
	for (size_t i = first; i < first + PAIRS_IN_ESCAPE && i < thread->counts.pairs.count; i++) {
		const struct pair_count *pair = &thread->counts.pairs.items[i];

		escape_add(&recorder->escape, pair->caller);
		escape_add(&recorder->escape, pair->function);
		escape_add(&recorder->escape, pair->calls);
		recorder->counted_calls += pair->calls;
	}
	if (thread->recording->mode == MODE_TRACE)
		timeline_add_escape(&thread->timeline, time_ns, &recorder->escape);
	else
		sampled_add_escape(&thread->sampled, &recorder->escape, false);
}

uint64_t counts_harvest(struct thread *thread, uint64_t time_ns)
{
	struct counts *counts = &thread->counts;
	uint64_t earliest_ns =
		thread->process->tasks->harvest_ns + thread->recording->clock->step_ns;
	uint32_t blocks = thread_slot(thread)->blocks_in_use;

	for (uint32_t block = 0; block < COUNTER_BLOCKS; block++)
		if (blocks >> block & 1)
			read_block(thread, block);
	if (!counts->pairs.count)
		return 0;
	time_ns = time_ns > earliest_ns ? time_ns : earliest_ns;
	if (thread->recording->mode != MODE_TRACE)
		activity_write_until(thread, time_ns);
	for (size_t first = 0; first < counts->pairs.count; first += PAIRS_IN_ESCAPE)
		write_pairs(thread, first, time_ns);
	counts->pairs.count = 0;
	map_release(&counts->numbers);
	return thread_last_ns(thread);
}
