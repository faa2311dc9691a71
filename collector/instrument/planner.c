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

/* at is an offset in the routine. Only a system call's probe may end a stub. */
static void write_leap_probe(struct planner *planner, const struct routine *routine, size_t at,
			     size_t end)
{
	uint32_t number = map_get(&planner->leap_numbers, routine->address + at);
	const struct leap *leap = number ? &planner->leaps[number - 1] : NULL;

	if (!leap || (at >= end && leap->kind != LEAP_INTO_KERNEL))
		return;
	arch_write_leap_probe(&planner->image, leap, routine->code + at, end - at);
	must_succeed(map_put(&planner->moved_leaps, leap->address, 1));
}

/* The offset of the first instruction that a stub's body stands in for. It signs afresh. */
static size_t body_offset(const struct routine *routine)
{
	return routine->is_signed ? 0 : routine->patch_offset;
}

static void write_moved(struct planner *planner, const struct routine *routine)
{
	struct image *image = &planner->image;
	size_t at = body_offset(routine), end = routine->patch_offset + routine->patch_size;
	size_t relayed = relayed_call(planner, routine);

	for (size_t size = 1; size && at < end && at < routine->size; at += size) {
		struct planner_link link = { .address = routine->address + at };
		bool uses_slot = map_get(&planner->slot_uses, link.address);

		image->origin = at - body_offset(routine);
		write_leap_probe(planner, routine, at, end);
		if (relayed && at == relayed)
			arch.write_relayed(image, routine->address + routine->patch_offset,
					   routine->address + end - arch.relay_bytes);
		size = arch_write_moved(
			image, routine->code + at, end - at, link.address,
			uses_slot || map_get(&planner->linked, link.address) ? &link.link : NULL);
		if (link.link && uses_slot)
			array_push(planner->slot_links, link);
		else if (link.link)
			array_push(planner->links, link);
	}
	image->origin = at - body_offset(routine);
	write_leap_probe(planner, routine, at, at);
	arch_write_jump(image, routine->address + at);
}

static void write_body(struct planner *planner, const struct routine *routine,
		       struct stub_places *stub)
{
	struct image *image = &planner->image;

	stub->body = (uint32_t)image->code.count;
	array_push(planner->stubs,
		   (struct stub){ routine->address + body_offset(routine), stub->start });
	if (routine->slot) {
		image->origin = ORIGIN_OURS;
		arch_write_slot_jump(image, routine->slot);
	} else {
		write_moved(planner, routine);
	}
	arch_end_stub(image, stub);
	if ((stub->to_renew || stub->cache) && stub->id >= planner->counters)
		planner->counters = stub->id + 1;
}

/* A probe needs the return address as the caller gave it. */
static struct stub_places begin_entry(struct planner *planner, const struct routine *routine,
				      uint32_t id)
{
	struct stub_places stub = arch_begin_stub(&planner->image, id);

	if (routine->is_signed) {
		planner->image.origin = ORIGIN_OURS + routine->patch_offset;
		arch.write_unsigning(&planner->image, routine->code);
	}
	return stub;
}

static void add_entry(struct planner *planner, const struct routine *routine,
		      struct stub_places *stub)
{
	struct patch patch = { routine->address + routine->patch_offset, stub->start, stub->id,
			       PATCH_ENTRY, routine->patch_size };
	size_t slot_links = planner->slot_links.count, leaps = planner->moved_leaps.count;

	write_body(planner, routine, stub);
	if (routine->slot)
		patch.kind = PATCH_STUB_ONLY;
	else if (relayed_call(planner, routine))
		patch.kind = PATCH_ENTRY_AND_RELAY;
	else if (planner->slot_links.count > slot_links || planner->moved_leaps.count > leaps)
		patch.kind = PATCH_ENTRY_KEPT;
	patch.body = (uint8_t)(stub->body - stub->start);
	planner_add_patch(planner, patch, routine->code + routine->patch_offset);
}

void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 enum stub_head head, bool has_spare_counter)
{
	struct stub_places stub = begin_entry(planner, routine, id);

	arch_write_head(&planner->image, &stub, head);
	if (has_spare_counter)
		arch_write_counter(&planner->image, &stub, true);
	add_entry(planner, routine, &stub);
}

void planner_add_observed(struct planner *planner, const struct routine *routine, uint32_t id,
			  enum stub_head head, struct observers observers)
{
	struct stub_places stub = begin_entry(planner, routine, id);

	if (observers.allocator)
		arch_write_allocator(&planner->image, &stub, observers.allocator);
	if (observers.has_probe)
		arch_write_head(&planner->image, &stub, head);
	if (observers.captures)
		arch_write_capture(&planner->image, &stub, observers.capture);
	add_entry(planner, routine, &stub);
}

void planner_add_cached(struct planner *planner, const struct routine *routine, uint32_t id)
{
	struct stub_places stub = begin_entry(planner, routine, id);

	arch_write_cached_counter(&planner->image, &stub, (uint32_t)++planner->caches,
				  planner->checks_counters);
	add_entry(planner, routine, &stub);
}

uint32_t planner_add_counter(struct planner *planner, const struct routine *routine, uint32_t id)
{
	struct stub_places stub = arch_begin_stub(&planner->image, id);

	arch_write_counter(&planner->image, &stub, planner->checks_counters);
	write_body(planner, routine, &stub);
	return stub.start;
}

void planner_add_leap(struct planner *planner, const struct leap *leap, const uint8_t *code)
{
	struct image *image = &planner->image;
	const uint64_t start = leap->address - leap->window_before;
	const struct patch patch = { start, planner_begin_stub(planner, start),
				     planner_last_id(planner), PATCH_LEAP, leap->window_size };

	for (size_t at = 0, size = 1; size && at < patch.size; at += size) {
		image->origin = (uint8_t)at;
		if (at == leap->window_before)
			arch_write_leap_probe(image, leap, code + at, patch.size - at);
		size = arch_write_moved(image, code + at, patch.size - at, start + at, NULL);
	}
	image->origin = patch.size;
	if (leap->window_before == patch.size)
		arch_write_leap_probe(image, leap, code, 0);
	arch_write_jump(image, start + patch.size);
	planner_add_patch(planner, patch, code);
}

void planner_add_patch(struct planner *planner, struct patch patch, const uint8_t *code)
{
	memcpy(patch.original, code, patch.size);
	array_push(planner->patches, patch);
}

uint32_t planner_begin_stub(struct planner *planner, uint64_t address)
{
	uint32_t start = arch_begin_stub(&planner->image, 0).start;

	array_push(planner->stubs, (struct stub){ address, start });
	return start;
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
	free(planner->slot_links.items);
	map_release(&planner->slot_uses);
	map_release(&planner->leap_numbers);
	map_release(&planner->moved_leaps);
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
