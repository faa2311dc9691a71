/*
 * Maps the room for a module's stubs. It asks the kernel for one address after another, a step
 * apart, until it gets one that is near enough.
 */
#include "collector/runtime/linking/stub_areas.h"

#include <sys/mman.h>
#include <sys/param.h>

enum { STEP_BYTES = 1 << 20 };

/* A block of this size is to lie between the two addresses. */
struct room {
	uintptr_t lowest, highest;
	size_t size;
};

/* What lies before the image, and stays writable: the stubs' caches, and the counters' key. */
static size_t data_bytes(const struct plan *plan)
{
	return page_end((plan->caches + 1) * sizeof(uint64_t));
}

/* The kernel takes address as a hint, and so keeps clear of stacks and of the room for sites. */
static uintptr_t map_at(uintptr_t address, struct room room)
{
	long result = system_call(SYS_mmap, page_start(address), room.size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (result > 0 && (uintptr_t)result >= room.lowest &&
	    (uintptr_t)result + room.size <= room.highest)
		return (uintptr_t)result;
	if (result > 0)
		system_call(SYS_munmap, result, room.size);
	return 0;
}

static uintptr_t map_highest(struct room room, uintptr_t above, uintptr_t below)
{
	uintptr_t block = 0;

	for (uintptr_t end = MIN(below, room.highest);
	     !block && end > MAX(above, room.lowest) + room.size; end -= STEP_BYTES)
		block = map_at(end - room.size, room);
	return block;
}

static uintptr_t map_lowest(struct room room)
{
	uintptr_t block = 0;

	for (uintptr_t start = page_end(room.lowest); !block && start + room.size <= room.highest;
	     start += STEP_BYTES)
		block = map_at(start, room);
	return block;
}

/* The part of a room from all of which both addresses are within reach. */
static struct room within(struct room room, uintptr_t low, uintptr_t high, uintptr_t reach)
{
	reach -= STEP_BYTES;
	return (struct room){ MAX(room.lowest, high > reach ? high - reach : 0),
			      MIN(room.highest, low + reach), room.size };
}

static struct message_range patched_range(const struct plan *plan, uintptr_t bias)
{
	struct message_range range = { UINT64_MAX, 0 };

	for (uint64_t i = 0; i < plan->patches; i++) {
		range.low = MIN(range.low, bias + plan_patches(plan)[i].address);
		range.high = MAX(range.high, bias + plan_patches(plan)[i].address);
	}
	return range;
}

static void add_area(struct stub_areas *areas, uintptr_t block, const struct plan *plan)
{
	if (!block)
		return;
	areas->all[STUB_AREAS > 1 && areas->all[0].size] =
		(struct mapping){ block + data_bytes(plan), plan->image_bytes };
	vsperf_note_own_code((int64_t)page_end(plan->image_bytes));
}

/* Each as near as can be, so that it serves the most of its end of the code. */
static void add_on_each_side(struct stub_areas *areas, struct room room, struct mapping extent,
			     struct message_range code, const struct plan *plan)
{
	const uintptr_t reach = MACHINE_JUMP_REACH_BYTES;
	const struct room below = { room.lowest, extent.start, room.size };
	const struct room above = { extent.start + extent.size, room.highest, room.size };

	add_area(areas, map_highest(within(below, code.low, code.low, reach), 0, UINTPTR_MAX),
		 plan);
	add_area(areas, map_lowest(within(above, code.high, code.high, reach)), plan);
}

/* Below the module, or else as far above it as can be, which leaves room for the heap to grow. */
struct stub_areas vsperf_stub_areas_map(struct mapping extent, uintptr_t bias,
					const struct plan *plan)
{
	const uintptr_t end = extent.start + extent.size, reach = MACHINE_JUMP_REACH_BYTES;
	const struct room anywhere = { STEP_BYTES, UINTPTR_MAX,
				       data_bytes(plan) + plan->image_bytes };
	const struct room room = within(anywhere, extent.start, end, MACHINE_DATA_REACH_BYTES);
	const struct message_range code = STUB_AREAS > 1 ?
						  patched_range(plan, bias) :
						  (struct message_range){ extent.start, end };
	const struct room near = within(room, code.low, code.high, reach);
	uintptr_t block = map_highest(near, 0, extent.start);
	struct stub_areas areas = { 0 };

	add_area(&areas, block ? block : map_highest(near, end, UINTPTR_MAX), plan);
	if (STUB_AREAS > 1 && !areas.all[0].size)
		add_on_each_side(&areas, room, extent, code, plan);
	return areas;
}

void vsperf_stub_areas_unmap(const struct stub_areas *areas, const struct plan *plan)
{
	each_area(area, areas) {
		system_call(SYS_munmap, area->start - data_bytes(plan),
			    data_bytes(plan) + area->size);
		vsperf_note_own_code(-(int64_t)page_end(area->size));
	}
}
