/*
 * The runtime's private memory, which comes straight from the kernel. It counts against the
 * program's limits, so it is taken as it is needed.
 */
#ifndef COLLECTOR_RUNTIME_CORE_MEMORY_H
#define COLLECTOR_RUNTIME_CORE_MEMORY_H

#include "collector/runtime/core/runtime.h"

/* An array that grows under its owner's lock, and that may be read without: no copy is freed. */
#define GROWING(type)                   \
	struct {                        \
		type *_Atomic items;    \
		_Atomic uint32_t count; \
		uint32_t capacity;      \
	}

/* Whether there is room for one more. The items may have moved after this. */
#define growing_reserve(array)                                                    \
	((array).count < (array).capacity ||                                      \
	 vsperf_memory_double((void *_Atomic *)&(array).items, &(array).capacity, \
			      sizeof(*(array).items)))

#pragma GCC visibility push(hidden)

/* Zeroed and page-aligned, or NULL. */
void *vsperf_memory_new(size_t bytes);
void vsperf_memory_free(void *memory, size_t bytes);
bool vsperf_memory_double(void *_Atomic *items, uint32_t *capacity, size_t item_bytes);

#pragma GCC visibility pop

#endif
