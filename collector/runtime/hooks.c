/* The functions that -finstrument-functions calls. */
#include "collector/runtime/hooks.h"

#include "collector/runtime/probe.h"

ALWAYS_INLINE uint32_t cached_id(uintptr_t address)
{
	uint64_t id = atomic_load_explicit(cache_entry(address), memory_order_acquire) ^
		      cache_tag(address);

	return id >> CELL_FUNCTION_BITS ? 0 : (uint32_t)id;
}

ALWAYS_INLINE bool is_excluded(uint32_t id)
{
	return atomic_load_explicit(&vsperf_runtime.arena.excluded[id], memory_order_relaxed);
}

static __attribute__((noinline)) void hook_slow(uintptr_t address, uintptr_t return_address,
						uintptr_t stack, enum cell_kind kind)
{
	uint32_t id = cached_id(address);

	if (!id)
		id = vsperf_function_id(address, kind == CELL_ENTER ? (uintptr_t *)stack : NULL,
					return_address);
	if (id && !is_excluded(id))
		probe(kind, id, stack, runtime_mode());
}

ALWAYS_INLINE void hook(enum cell_kind kind, uintptr_t address, uintptr_t return_address,
			uintptr_t stack)
{
	enum mode mode = runtime_mode();
	uint32_t id;

	if (mode == MODE_NEVER)
		return;
	id = cached_id(address);
	if (unlikely(!id || mode != MODE_COUNTER))
		hook_slow(address, return_address, stack, kind);
	else if (likely(!is_excluded(id)))
		probe(kind, id, stack, MODE_COUNTER);
}

void vsperf_hook_enter(void *function, void *call_site)
{
	hook(CELL_ENTER, (uintptr_t)function, (uintptr_t)call_site, CALLER_STACK());
}

void vsperf_hook_exit(void *function, void *call_site)
{
	hook(CELL_EXIT, (uintptr_t)function, (uintptr_t)call_site, CALLER_STACK());
}

EXPORT void __cyg_profile_func_enter(void *function, void *call_site)
	__attribute__((alias("vsperf_hook_enter")));
EXPORT void __cyg_profile_func_exit(void *function, void *call_site)
	__attribute__((alias("vsperf_hook_exit")));
