/* Says where a session is reached and where each part of its arena lies. */
#include "collector/protocol/arena.h"

#include "collector/machine/machine.h"

#include <stddef.h>
#include <sys/resource.h>

enum { PLACE_ALIGNMENT = 1 << 12 };

socklen_t vsperf_session_address(struct sockaddr_un *address, uint32_t uid, const char *name)
{
	/* The leading zero byte makes the address abstract: nothing is left behind by a crash. */
	static const char prefix[] = "\0vsperf/";
	char *at = address->sun_path;

	address->sun_family = AF_UNIX;
	for (size_t i = 0; i < sizeof(prefix) - 1; i++)
		*at++ = prefix[i];
	for (int shift = 28; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[uid >> shift & 15];
	*at++ = '/';
	if (!name || !*name)
		name = "default";
	for (size_t i = 0; name[i]; i++) {
		if (i == SESSION_NAME_MAX_BYTES)
			return 0;
		*at++ = name[i];
	}
	return (socklen_t)(at - (char *)address);
}

uint64_t vsperf_arena_offset(const struct arena_layout *layout, enum arena_part part)
{
	const uint64_t bytes[ARENA_PARTS] = {
		[PART_HEADER] = sizeof(struct arena_header),
		[PART_LOG] = sizeof(uint64_t) << layout->log_shift,
		[PART_LARGE_OWNERS] = sizeof(uint32_t) * layout->large_rings,
		[PART_BUCKETS] = sizeof(uint32_t) << layout->bucket_shift,
		[TABLE_PROCESSES] = sizeof(struct process_slot) * layout->processes,
		[TABLE_THREADS] = sizeof(struct thread_slot) * layout->threads,
		[TABLE_FUNCTIONS] = sizeof(struct function_entry) * layout->functions,
		[PART_PLANS] = layout->plan_bytes,
		[PART_SMALL_RINGS] = sizeof(uint64_t) * layout->threads << SMALL_RING_SHIFT,
		[PART_LARGE_RINGS] = sizeof(uint64_t) * layout->large_rings << layout->large_shift,
		[PART_BLOCKS] = (uint64_t)layout->block_pages * BLOCK_PAGE_BYTES,
	};
	uint64_t offset = 0;

	for (enum arena_part before = 0; before < part; before++)
		offset += (bytes[before] + PLACE_ALIGNMENT - 1) & -(uint64_t)PLACE_ALIGNMENT;
	return offset;
}

static void *place(const struct arena *arena, void *base, enum arena_part part)
{
	return (char *)base + vsperf_arena_offset(&arena->layout, part);
}

void vsperf_arena_place(struct arena *arena, void *base)
{
	arena->header = place(arena, base, PART_HEADER);
	arena->log = place(arena, base, PART_LOG);
	arena->large_owners = place(arena, base, PART_LARGE_OWNERS);
	arena->buckets = place(arena, base, PART_BUCKETS);
	if (arena->grow)
		return;
	arena->processes = place(arena, base, TABLE_PROCESSES);
	arena->threads = place(arena, base, TABLE_THREADS);
	arena->functions = place(arena, base, TABLE_FUNCTIONS);
	arena->plans = place(arena, base, PART_PLANS);
	arena->small_rings = place(arena, base, PART_SMALL_RINGS);
	arena->large_rings = place(arena, base, PART_LARGE_RINGS);
	arena->blocks = place(arena, base, PART_BLOCKS);
}

uint64_t vsperf_memory_limit_mb(void)
{
	struct rlimit space = { RLIM_INFINITY, 0 }, data = space;

	system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
	system_call(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
	return (space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur) >> 20;
}
