/*
 * Calls a function of an allocator, and notes the blocks that it has given or taken back.
 *
 * One function of an allocator may call another, as realloc does malloc. No state says that a
 * thread is inside one, since an exception would leave it set. Instead a block that an inner call
 * has just noted is not noted again, and the monitor ignores a second free.
 */
#include "collector/runtime/core/allocations.h"

#include "collector/runtime/core/notes.h"

static void note_freed(uintptr_t block, uint64_t ticks)
{
	if (block)
		vsperf_note(MESSAGE_FREED, block, &ticks, 1);
}

static void note_allocated(uintptr_t block, uint64_t bytes)
{
	if (block && block != vsperf_thread.newest_block)
		vsperf_note(MESSAGE_ALLOCATED, block, (uint64_t[]){ bytes, vsperf_ticks() }, 2);
	vsperf_thread.newest_block = block;
}

uintptr_t vsperf_allocator_call(const uintptr_t *arguments, enum allocator_role role,
				uintptr_t (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))
{
	const uintptr_t first = arguments[0], second = arguments[1], third = arguments[2];
	bool is_wanted = notes_are_wanted(WANTS_ALLOCATIONS);
	uint64_t before_ticks = is_wanted && role >= ROLE_REALLOCATES && first ? vsperf_ticks() : 0;
	uintptr_t result;

	if (vsperf_runtime.path == PATH_NONE)
		vsperf_runtime.vet_stub((uintptr_t)function);
	if (is_wanted && role == ROLE_FREES)
		note_freed(first, before_ticks);
	vsperf_thread.newest_block = 0;
	result = function(first, second, third, arguments[3]);
	if (!is_wanted || role == ROLE_FREES)
		return result;
	/* A size of 0 frees the block, and a failure leaves it. */
	if (role == ROLE_REALLOCATES && (result || !second))
		note_freed(first, before_ticks);
	if (role != ROLE_ALLOCATES_INTO)
		note_allocated(result, role == ROLE_ALLOCATES	    ? first :
				       role == ROLE_ALLOCATES_ARRAY ? first * second :
								      second);
	else if (!(int)result)
		note_allocated(*(const uintptr_t *)first, third);
	return result;
}
