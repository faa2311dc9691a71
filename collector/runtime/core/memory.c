/* Maps and unmaps the runtime's private memory. */
#include "collector/runtime/core/memory.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 32 };

void *vsperf_memory_new(size_t bytes)
{
	long memory = system_call(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

	return memory > 0 ? (void *)memory : NULL;
}

void vsperf_memory_free(void *memory, size_t bytes)
{
	if (memory)
		system_call(SYS_munmap, memory, bytes);
}

bool vsperf_memory_double(void *_Atomic *items, uint32_t *capacity, size_t item_bytes)
{
	uint32_t larger = *capacity ? 2 * *capacity : FIRST_CAPACITY;
	uint8_t *copy = vsperf_memory_new(larger * item_bytes);
	const uint8_t *old = *items;

	if (!copy)
		return false;
	for (size_t i = 0; i < *capacity * item_bytes; i++)
		copy[i] = old[i];
	*items = copy;
	*capacity = larger;
	return true;
}
