/* Empties the cache of function ids, and lets it grow. */
#include "collector/runtime/core/function_cache.h"

#include "collector/runtime/core/memory.h"

#include <sys/mman.h>

enum { FIRST_ENTRIES = 1 << 13, MOST_ENTRIES = 1 << 22, GROWTH = 4, MISSES_TO_GROW = 1 << 12 };

static _Alignas(MACHINE_PAGE_BYTES) _Atomic uint64_t first_entries[FIRST_ENTRIES];
struct function_cache vsperf_function_cache = { FIRST_ENTRIES - 1, first_entries };

static void clear(_Atomic uint64_t *entries, size_t count)
{
	/* Locked memory cannot be given back. */
	if (system_call(SYS_madvise, entries, count * sizeof(*entries), MADV_DONTNEED))
		for (size_t i = 0; i < count; i++)
			atomic_store_explicit(&entries[i], 0, memory_order_relaxed);
}

void vsperf_cache_forget(void)
{
	size_t count = vsperf_function_cache.mask + 1;

	clear(vsperf_function_cache.entries, count);
}

static void grow_cache(void)
{
	size_t count = vsperf_function_cache.mask + 1, bytes = GROWTH * count * sizeof(uint64_t);
	_Atomic uint64_t *old = vsperf_function_cache.entries, *larger = vsperf_memory_new(bytes);

	if (!larger)
		return;
	/* It is used sparsely, so huge pages would waste memory. */
	system_call(SYS_madvise, larger, bytes, MADV_NOHUGEPAGE);
	vsperf_function_cache.entries = larger;
	vsperf_function_cache.mask = GROWTH * count - 1;
	clear(old, count);
}

void vsperf_cache_note_miss(void)
{
	static _Atomic uint32_t misses;
	struct pause pause;

	if (vsperf_function_cache.mask >= MOST_ENTRIES / GROWTH || ++misses % MISSES_TO_GROW ||
	    !vsperf_pause(&pause))
		return;
	vsperf_lock(&vsperf_unforked.cache_lock);
	grow_cache();
	vsperf_unlock(&vsperf_unforked.cache_lock);
	vsperf_resume(&pause, 0, 0);
}
