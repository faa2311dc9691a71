/*
 * Follows one process's blocks, to find what was live at its peak and what was never freed. Threads
 * are read one after another, so changes wait until a pass has brought them all. Start from zeroes.
 */
#ifndef COLLECTOR_MONITOR_MEASURES_HEAP_H
#define COLLECTOR_MONITOR_MEASURES_HEAP_H

#include "collector/monitor/measures/blocks.h"
#include "collector/monitor/measures/charges.h"

struct heap_change {
	uint64_t ticks, address, bytes;
	struct origin origin; /* with no thread, it only ends the block that was there */
	uint32_t order;
};

struct heap_use {
	uint64_t blocks, bytes;
};

struct heap {
	ARRAY(struct heap_change) changes;
	struct blocks blocks;
	/* The blocks that one charge would stand for have one source. */
	ARRAY(struct heap_source {
		struct origin origin;
		uint64_t key;
		struct heap_use live;
		struct heap_use at_peak;
		/* The number of that peak. At any later one, it was as it is now. */
		uint64_t peak;
	}) sources;
	struct map source_numbers;
	ARRAY(uint32_t) vacant; /* the numbers of sources that may be used again */
	size_t sweep_count;
	uint64_t live_bytes, peak_bytes, peaks;
};

/* Leaves it as new. */
void heap_release(struct heap *heap);

/* A free. For an allocation, the caller fills in the rest. */
struct heap_change *heap_note(struct heap *heap, uint64_t ticks, uint64_t address);
/* Apply the changes up to this time. */
void heap_settle(struct heap *heap, struct charges *charges, uint64_t until_ticks);
/* Write what was live at the peak, and unless an exec has taken it all away, what is live now. */
void heap_report(struct heap *heap, struct charges *charges, bool has_leaks);

#endif
