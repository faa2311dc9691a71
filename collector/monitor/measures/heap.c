/*
 * Keeps the live blocks, and their sums by call path. A new peak costs nothing: a path notes what
 * it had then only when it next changes.
 */
#include "collector/monitor/measures/heap.h"

#include <stdlib.h>

enum { FEW_SOURCES = 1 << 14 };

void heap_release(struct heap *heap)
{
	free(heap->changes.items);
	free(heap->blocks.entries);
	free(heap->sources.items);
	free(heap->vacant.items);
	map_release(&heap->source_numbers);
	*heap = (struct heap){ 0 };
}

struct heap_change *heap_note(struct heap *heap, uint64_t ticks, uint64_t address)
{
	struct heap_change *change;

	if (heap->changes.count == heap->changes.capacity)
		must_succeed(array_reserve(heap->changes, heap->changes.count + 1));
	change = &heap->changes.items[heap->changes.count];
	*change = (struct heap_change){ ticks, address, .order = (uint32_t)heap->changes.count };
	heap->changes.count += address != 0;
	return change;
}

static struct heap_source *bring_up_to_date(const struct heap *heap, struct heap_source *source)
{
	if (source->peak != heap->peaks)
		source->at_peak = source->live;
	source->peak = heap->peaks;
	return source;
}

/* A program that sets marks for ever would have sources for ever. */
static void sweep(struct heap *heap)
{
	map_release(&heap->source_numbers);
	for (uint32_t number = 1; number <= heap->sources.count; number++) {
		struct heap_source *source =
			bring_up_to_date(heap, &heap->sources.items[number - 1]);

		if (source->live.blocks || source->at_peak.blocks)
			must_succeed(map_put(&heap->source_numbers, source->key, number));
		else
			array_push(heap->vacant, number);
	}
	heap->sweep_count = 2 * heap->source_numbers.count;
}

static uint32_t source_for(struct heap *heap, struct charges *charges, struct origin origin)
{
	const struct heap_source fresh = { origin, charges_key(charges, origin),
					   .peak = heap->peaks };
	uint32_t number = map_get(&heap->source_numbers, fresh.key);

	if (number)
		return number;
	if (!heap->vacant.count && heap->sources.count > heap->sweep_count + FEW_SOURCES)
		sweep(heap);
	if (!heap->vacant.count)
		array_push(heap->sources, fresh);
	number = heap->vacant.count ? heap->vacant.items[--heap->vacant.count] :
				      (uint32_t)heap->sources.count;
	heap->sources.items[number - 1] = fresh;
	must_succeed(map_put(&heap->source_numbers, fresh.key, number));
	return number;
}

static void add_to_source(struct heap *heap, uint32_t number, int64_t blocks, int64_t bytes)
{
	struct heap_source *source = bring_up_to_date(heap, &heap->sources.items[number - 1]);

	source->live.blocks += (uint64_t)blocks;
	source->live.bytes += (uint64_t)bytes;
	heap->live_bytes += (uint64_t)bytes;
}

/* A change that has come late must not undo a later one. An allocation also ends a block whose free
 * was not seen. */
static void apply(struct heap *heap, struct charges *charges, const struct heap_change *change)
{
	struct block *old = blocks_find(&heap->blocks, change->address);
	struct block block = { change->address, change->bytes, change->ticks };

	if (old && old->ticks > change->ticks)
		return;
	if (old) {
		add_to_source(heap, old->source, -1, -(int64_t)old->bytes);
		blocks_remove(&heap->blocks, old);
	}
	if (!change->origin.thread)
		return;
	block.source = source_for(heap, charges, change->origin);
	blocks_add(&heap->blocks, block);
	add_to_source(heap, block.source, 1, (int64_t)block.bytes);
	if (heap->live_bytes > heap->peak_bytes) {
		heap->peak_bytes = heap->live_bytes;
		heap->peaks++;
	}
}

static int earliest_first(const void *left, const void *right)
{
	const struct heap_change *a = left, *b = right;

	return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->order, b->order);
}

void heap_settle(struct heap *heap, struct charges *charges, uint64_t until_ticks)
{
	size_t sorted = 1, kept = 0;

	while (sorted < heap->changes.count &&
	       heap->changes.items[sorted - 1].ticks <= heap->changes.items[sorted].ticks)
		sorted++;
	if (sorted < heap->changes.count)
		array_sort(heap->changes, earliest_first);
	array_each(change, heap->changes) {
		change->order = (uint32_t)kept;
		if (change->ticks <= until_ticks)
			apply(heap, charges, change);
		else
			heap->changes.items[kept++] = *change;
	}
	heap->changes.count = kept;
}

static void write_use(struct charges *charges, struct origin origin, enum vsp_measure measure,
		      struct heap_use use)
{
	if (use.blocks)
		charges_write(charges, origin,
			      (struct amount){ measure, 0, use.blocks, use.bytes });
}

void heap_report(struct heap *heap, struct charges *charges, bool has_leaks)
{
	heap_settle(heap, charges, UINT64_MAX);
	array_each(source, heap->sources) {
		write_use(charges, source->origin, VSP_MEASURE_PEAK,
			  bring_up_to_date(heap, source)->at_peak);
		if (has_leaks)
			write_use(charges, source->origin, VSP_MEASURE_LEAKED, source->live);
	}
}
