/* A managed method's probe when it may have triggers, or the process has changed. */
#include "collector/runtime/core/methods.h"

#include "collector/runtime/core/triggers.h"

void vsperf_method_probe_slow(enum cell_kind kind, uint32_t id, uintptr_t stack)
{
	enum probe_path path = current_path();
	const struct function_entry *entry;

	if (path == PATH_NONE || !methods_are_recorded())
		return;
	/* The id was read from the managed runtime's memory, with no order. */
	atomic_thread_fence(memory_order_acquire);
	entry = &vsperf_runtime.arena.functions[id];
	if (id >= FIRST_FUNCTION && entry->triggers)
		vsperf_triggers_call(
			cell_probe(kind, id), stack,
			call_source_has_addresses(entry->source) ? SITE_ANY : SITE_OFF_STACK, path);
	else
		probe(kind, id, stack, path);
}

void vsperf_method_enter(uint32_t id, uintptr_t stack)
{
	method_probe(CELL_ENTER, id, stack);
}

void vsperf_method_exit(uint32_t id, uintptr_t stack)
{
	method_probe(CELL_EXIT, id, stack);
}
