/* Gives functions their ids at their first call, and caches them by address. */
#include "collector/runtime/functions.h"

#include "collector/runtime/linking/modules.h"
#include "collector/runtime/linking/scan.h"

/*
 * Where a call pushes nothing, the function saves the return address after its caller's frame
 * pointer. gcc puts the two at the low end of a frame, so that the caller's own tell where it ends.
 */
static uint32_t reach_of_record(const uintptr_t *return_word, uint32_t bytes)
{
	uintptr_t to_callers = return_word[-1] - (uintptr_t)return_word;

	return to_callers > bytes && to_callers < FRAME_MAX_BYTES - bytes ?
		       bytes + (uint32_t)to_callers :
		       bytes;
}

/*
 * The distance up to the return address. It tells a large frame from a step to another fiber. In a
 * C++ coroutine, the address that the hook is given may be on no stack at all.
 */
static uint32_t measure_frame(const uintptr_t *frame, uintptr_t return_address)
{
	if (!MACHINE_HAS_BINARY_PROBES || !frame || !return_address)
		return 0;
	for (uint32_t bytes = 0; bytes < FRAME_MAX_BYTES; bytes += sizeof(*frame), frame++) {
		if ((uintptr_t)frame % MACHINE_LEAST_PAGE_BYTES == 0 && !vsperf_is_readable(frame))
			break;
		if (machine_plain_address(*frame) == machine_plain_address(return_address))
			return MACHINE_STACKS_RETURN_ADDRESS || !bytes ?
				       bytes :
				       reach_of_record(frame, bytes);
	}
	return 0;
}

static bool describe(uintptr_t address, struct function_entry *key)
{
	uintptr_t bias = 0;
	uint32_t module = 0;
	bool found = vsperf_module_find(address, &module, &bias);

	*key = (struct function_entry){ .address = address - bias,
					.module = module,
					.source = SOURCE_HOOKS };
	return found;
}

/* A function with triggers must come this way every time. */
static void remember(uintptr_t address, uint32_t id)
{
	if (!vsperf_runtime.arena.functions[id].triggers)
		cache_put(address, id);
}

/* A function's first call touches fresh pages, which is slow enough to be counted as overhead. */
uint32_t vsperf_function_id(uintptr_t address, const uintptr_t *frame, uintptr_t return_address)
{
	struct function_entry key;
	bool in_module = describe(address, &key);
	bool evicts = atomic_load_explicit(cache_entry(address), memory_order_relaxed);
	const struct arena *arena = &vsperf_runtime.arena;
	uint32_t id = in_module && (evicts || arena->header->hooks_have_triggers) ?
			      vsperf_function_find(arena, &key) :
			      0;
	struct pause pause;

	if (id && (evicts || arena->functions[id].triggers)) {
		if (!arena->functions[id].triggers)
			vsperf_cache_note_miss();
		remember(address, id);
		return id;
	}
	if (!vsperf_pause(&pause))
		return 0;
	if (!in_module) {
		vsperf_scan_modules(false);
		describe(address, &key);
	}
	key.frame_bytes = measure_frame(frame, return_address);
	id = vsperf_function_add(arena, &key);
	if (id)
		remember(address, id);
	else if (frame)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	vsperf_resume(&pause, 0, 0);
	return id;
}

uint32_t vsperf_token_id(uintptr_t function, uintptr_t module)
{
	struct function_entry key = { .address = function,
				      .module = module,
				      .source = SOURCE_TOKENS };

	return vsperf_function_add(&vsperf_runtime.arena, &key);
}
