/* The functions that -finstrument-functions calls. */
#include "collector/runtime/hooks.h"

#include "collector/runtime/core/triggers.h"
#include "collector/runtime/functions.h"
#include "collector/runtime/start.h"

ALWAYS_INLINE bool is_excluded(uint64_t id)
{
	return atomic_load_explicit(&vsperf_runtime.arena.functions[id].wish, memory_order_relaxed);
}

static __attribute__((noinline)) void hook_general(uintptr_t address, uintptr_t return_address,
						   uintptr_t stack, enum cell_kind kind)
{
	enum probe_path path = current_path();
	uint64_t id = path ? cached_id(address) : 0;

	if (id >= CACHE_MISS)
		id = vsperf_function_id(address, kind == CELL_ENTER ? (uintptr_t *)stack : NULL,
					return_address);
	if (id >= FIRST_FUNCTION && vsperf_runtime.arena.functions[id].triggers)
		vsperf_triggers_call(cell_probe(kind, (uint32_t)id), stack, return_address | 1,
				     path);
	else if (id && !is_excluded(id))
		probe(kind, (uint32_t)id, stack, path);
}

ALWAYS_INLINE void hook(enum cell_kind kind, uintptr_t address, uintptr_t return_address,
			uintptr_t stack)
{
	enum probe_path path = fast_path();
	uint64_t id = CACHE_MISS;

	if (likely(path == PATH_FAST)) {
		id = cached_id(address);
	} else if (path == PATH_SELECTIVE) {
		id = cached_id(address);
		if (id < CACHE_MISS && is_excluded(id))
			return;
	}
	if (likely(id < CACHE_MISS))
		probe(kind, (uint32_t)id, stack, PATH_FAST);
	else if (vsperf_runtime.path)
		hook_general(address, return_address, stack, kind);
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
