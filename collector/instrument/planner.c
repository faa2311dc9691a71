/* Gives each function that gets a probe a patch and a stub, and lays the plan out. */
#include "collector/instrument/planner.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

/* The offset in the routine of the moved call that gets a relay, or 0. */
static size_t relayed_call(const struct planner *planner, const struct routine *routine)
{
	size_t end = routine->patch_offset + routine->patch_size;
	struct instruction instruction;

	if (!planner->relays_calls || !arch.relay_bytes || end > routine->size ||
	    routine->patch_size < arch.patch_bytes + arch.relay_bytes)
		return 0;
	for (size_t at = routine->patch_offset;
	     at < end &&
	     arch_decode(routine->code + at, end - at, routine->address + at, &instruction);
	     at += instruction.size)
		if (instruction.flow == FLOW_CALL && at + instruction.size == end)
			return at;
	return 0;
}

static void write_body(struct planner *planner, const struct routine *routine,
		       struct stub_places *stub)
{
	struct image *image = &planner->image;
	size_t at = routine->patch_offset, end = at + routine->patch_size;
	size_t relayed = relayed_call(planner, routine);

	stub->body = (uint32_t)image->code.count;
	array_push(planner->stubs, (struct stub){ routine->address + at, stub->start });
	for (size_t size = 1; size && at < end && at < routine->size; at += size) {
		struct planner_link link = { .address = routine->address + at };

		image->origin = at - routine->patch_offset;
		if (relayed && at == relayed)
			arch_write_relayed(image, routine->address + routine->patch_offset,
					   routine->address + end - arch.relay_bytes);
		size = arch_write_moved(image, routine->code + at, end - at, link.address,
					map_get(&planner->linked, link.address) ? &link.link :
										  NULL);
		if (link.link)
			array_push(planner->links, link);
	}
	image->origin = at - routine->patch_offset;
	arch_write_jump(image, routine->address + at);
	arch_end_stub(image, stub);
	if ((stub->to_renew || stub->cache) && stub->id >= planner->counters)
		planner->counters = stub->id + 1;
}

static void add_entry(struct planner *planner, const struct routine *routine,
		      struct stub_places *stub)
{
	struct patch patch = { routine->address + routine->patch_offset, stub->start, stub->id,
			       relayed_call(planner, routine) ? PATCH_ENTRY_AND_RELAY : PATCH_ENTRY,
			       routine->patch_size };

	write_body(planner, routine, stub);
	patch.body = (uint8_t)(stub->body - stub->start);
	memcpy(patch.original, routine->code + routine->patch_offset, patch.size);
	array_push(planner->patches, patch);
}

void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 enum stub_head head, bool has_spare_counter)
{
	struct stub_places stub = arch_begin_stub(&planner->image, id);

	arch_write_head(&planner->image, &stub, head);
	if (has_spare_counter)
		arch_write_counter(&planner->image, &stub, true);
	add_entry(planner, routine, &stub);
}

void planner_add_cached(struct planner *planner, const struct routine *routine, uint32_t id)
{
	struct stub_places stub = arch_begin_stub(&planner->image, id);

	arch_write_cached_counter(&planner->image, &stub, (uint32_t)++planner->caches);
	add_entry(planner, routine, &stub);
}

uint32_t planner_add_counter(struct planner *planner, const struct routine *routine, uint32_t id)
{
	struct stub_places stub = arch_begin_stub(&planner->image, id);

	arch_write_counter(&planner->image, &stub, false);
	write_body(planner, routine, &stub);
	return stub.start;
}

void planner_add_branch(struct planner *planner, const uint8_t *code, uint8_t size,
			uint64_t address, uint32_t stub)
{
	struct patch patch = {
		.address = address, .stub = stub, .kind = PATCH_BRANCH, .size = size
	};

	memcpy(patch.original, code, size);
	array_push(planner->patches, patch);
}

void planner_init(struct planner *planner)
{
	*planner = (struct planner){ 0 };
	arch_begin_image(&planner->image);
}

void planner_release(struct planner *planner)
{
	free(planner->patches.items);
	free(planner->stubs.items);
	free(planner->links.items);
	map_release(&planner->linked);
	image_release(&planner->image);
}

uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity)
{
	const struct plan sizes = { planner->patches.count,	 planner->stubs.count,
				    planner->image.fixups.count, planner->image.code.count,
				    planner->counters,		 planner->caches };
	uint8_t *at = (uint8_t *)plan;

	if (plan_bytes(&sizes) <= capacity && sizes.patches) {
		at = mempcpy(at, &sizes, sizeof(sizes));
		at = mempcpy(at, planner->patches.items, sizes.patches * sizeof(struct patch));
		at = mempcpy(at, planner->stubs.items, sizes.stubs * sizeof(struct stub));
		at = mempcpy(at, planner->image.fixups.items, sizes.fixups * sizeof(uint32_t));
		at = mempcpy(at, planner->image.code.items, sizes.image_bytes);
		memcpy(at, planner->image.origins.items, sizes.image_bytes);
	}
	return plan_bytes(&sizes);
}
