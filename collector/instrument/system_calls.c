/* Reads a few short functions, and patches the instructions that lead straight to a system call. */
#include "collector/instrument/system_calls.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

struct search {
	struct planner *planner;
	const struct binary *binary;
	const char *failed;
};

struct function {
	struct stretch code;
	ARRAY(uint64_t) offsets; /* of its instructions */
	struct map targets;	 /* the offsets that its branches lead to */
};

static bool is_wanted(const char *name)
{
	static const char *const names[] = { "execve", "execveat", "fexecve", "prctl", "syscall" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

static bool decode_at(const struct function *function, uint64_t at, struct instruction *it)
{
	return arch_decode(function->code.code + at, function->code.size - at,
			   function->code.address + at, it);
}

static bool read_function(struct function *function)
{
	struct instruction it;

	for (uint64_t at = 0; at < function->code.size; at += it.size) {
		if (!decode_at(function, at, &it) || (it.flow == FLOW_JUMP && !it.reference))
			return false;
		array_push(function->offsets, at);
		if (it.reference == REFERENCE_CODE)
			must_succeed(
				map_put(&function->targets, it.target - function->code.address, 1));
	}
	return true;
}

static bool plan_call(struct planner *planner, const struct function *function, size_t index,
		      struct leap leap)
{
	const uint64_t *offsets = function->offsets.items;
	size_t first = index;
	struct instruction it;

	while (offsets[index] - offsets[first] < arch.patch_bytes) {
		if (!first || map_get(&function->targets, offsets[first]) ||
		    !decode_at(function, offsets[--first], &it) || it.flow != FLOW_NEXT ||
		    it.mobility != MOVES_ALWAYS || it.is_landing_pad)
			return false;
	}
	leap.window_before = leap.window_size = (uint8_t)(offsets[index] - offsets[first]);
	planner_add_leap(planner, &leap, function->code.code + offsets[first]);
	return true;
}

static void plan_function(void *context, const char *name, uint64_t address)
{
	struct search *search = context;
	const struct unwind_range *range = unwind_find(search->binary, address);
	const struct section *section = binary_section(search->binary, address);
	struct function function = { 0 };
	bool fits = range && section && range->address == address &&
		    range->size <= section->size - (address - section->address);

	if (fits)
		function.code = (struct stretch){ section->bytes + (address - section->address),
						  address, range->size };
	fits = fits && read_function(&function);
	for (size_t i = 0; fits && i < function.offsets.count; i++) {
		struct leap leap;

		if (arch_find_leap(function.code, 0, function.offsets.items[i], &leap) &&
		    leap.kind == LEAP_INTO_KERNEL)
			fits = plan_call(search->planner, &function, i, leap);
	}
	if (!fits)
		search->failed = name;
	free(function.offsets.items);
	map_release(&function.targets);
}

const char *system_calls_plan(struct planner *planner, const struct binary *binary)
{
	struct search search = { planner, binary };

	binary_each_export(binary, is_wanted, plan_function, &search);
	return search.failed;
}
