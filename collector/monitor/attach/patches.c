/* Works out each patch's bytes, keeps threads out of their way, and writes them by runs of pages.
 */
#include "collector/monitor/attach/patches.h"

#include "collector/instrument/arch/arch.h"
#include "collector/runtime/arch/patch.h"

#include <stdlib.h>

static const struct catalog *catalog_of(const struct patches *patches)
{
	return patches->target->attacher->places.catalog;
}

static uint64_t address_of(const struct live_module *module, const struct live_patch *live)
{
	return module->stubs.bias + live->patch->address;
}

static int lowest_first(const void *left, const void *right)
{
	return COMPARE(((const struct live_patch *)left)->patch->address,
		       ((const struct live_patch *)right)->patch->address);
}

/* The first write to a page copies it, which takes most of the time. This one changes nothing. */
static void copy_pages(const struct target *target, const struct live_module *module)
{
	uint64_t last_page = 0;

	array_each(live, module->patches) {
		uint64_t address = address_of(module, live);
		uint8_t byte;

		if (page_start(address) != last_page &&
		    remote_read(target->tid, address, &byte, 1) && byte == live->patch->original[0])
			remote_write(target->memory, address, &byte, 1);
		last_page = page_start(address);
	}
}

/* An image begins with the address of one of the runtime's routines. */
static bool is_loaded(const struct target *target, const struct message_mapping *stubs)
{
	const struct message_mapping *now = space_find(&target->process->space, stubs->start);

	return now && !memcmp(now, stubs, sizeof(*now)) &&
	       target_is_in_runtime(target, remote_word(target->tid, stubs->start));
}

static bool reaches(const struct message_mapping *stubs, const struct patch *patch)
{
	return patch_reaches((int64_t)(stubs->start + patch->stub - stubs->bias - patch->address));
}

/*
 * A large module may have its stubs twice. A patch is the lower copy's, unless only the other is
 * within its reach.
 */
static bool is_served_by(const struct message_mapping *stubs, const struct message_mapping *twin,
			 const struct patch *patch)
{
	const struct message_mapping *lower = twin->start < stubs->start ? twin : stubs;
	const struct message_mapping *upper = lower == twin ? stubs : twin;

	return stubs == (!reaches(lower, patch) && reaches(upper, patch) ? upper : lower);
}

/* The other copy of these stubs, or else themselves. */
static const struct message_mapping *twin_of(const struct target *target,
					     const struct message_mapping *stubs)
{
	array_each(other, target->process->space.mappings)
		if (other != stubs && other->kind == MAPPING_STUBS &&
		    other->module == stubs->module && other->bias == stubs->bias &&
		    is_loaded(target, other) && MACHINE_JUMP_REACH_BYTES < MACHINE_DATA_REACH_BYTES)
			return other;
	return stubs;
}

void patches_init(struct patches *patches, struct target *target, enum patch_goal goal)
{
	*patches = (struct patches){ target, goal };
	array_each(mapping, target->process->space.mappings) {
		struct live_module module = { *mapping };
		const struct message_mapping *twin;

		if (mapping->kind != MAPPING_STUBS || !is_loaded(target, mapping))
			continue;
		twin = twin_of(target, mapping);
		module.plan =
			catalog_module_numbered(catalog_of(patches), mapping->module)->plan_copy;
		for (uint64_t i = 0; i < module.plan->patches; i++)
			if (plan_patches(module.plan)[i].kind != PATCH_STUB_ONLY &&
			    is_served_by(mapping, twin, &plan_patches(module.plan)[i]))
				array_push(module.patches,
					   (struct live_patch){ &plan_patches(module.plan)[i] });
		array_sort(module.patches, lowest_first);
		if (target->process->is_held_off)
			copy_pages(target, &module);
		array_push(patches->modules, module);
	}
}

void patches_release(struct patches *patches)
{
	array_each(module, patches->modules)
		free(module->patches.items);
	free(patches->modules.items);
}

void patches_check(struct patches *patches)
{
	array_each(module, patches->modules) {
		if (!is_loaded(patches->target, &module->stubs))
			module->patches.count = 0;
		array_each(live, module->patches)
			live->is_pinned = false;
	}
}

/* The patch whose instructions hold this address, or NULL. *found is set to its module. */
static struct live_patch *patch_at(const struct patches *patches, uint64_t address,
				   const struct live_module **found)
{
	array_each(module, patches->modules) {
		struct live_patch *all = module->patches.items;
		size_t low = 0, high = module->patches.count;

		if (!high || address < address_of(module, all) ||
		    address >= address_of(module, &all[high - 1]) + PATCH_MAX_BYTES)
			continue;
		while (high - low > 1) {
			size_t middle = low + (high - low) / 2;

			*(address_of(module, &all[middle]) <= address ? &low : &high) = middle;
		}
		*found = module;
		if (address - address_of(module, &all[low]) < all[low].patch->size)
			return &all[low];
	}
	return NULL;
}

const struct patch *patches_entry(const struct patches *patches, uint64_t address)
{
	const struct arena *arena = catalog_of(patches)->arena;
	const struct live_module *module;

	for (uint64_t at = address; at <= address + arch.landing_pad_bytes;
	     at += arch.landing_pad_bytes) {
		const struct live_patch *live = patch_at(patches, at, &module);

		if (live && patch_has_head(live->patch) && address_of(module, live) == at &&
		    arena->functions[live->patch->id].address == address - module->stubs.bias)
			return live->patch;
	}
	return NULL;
}

/* A patch can always go, but for one with a relay: its stubs lead into the middle of it. */
static bool pin_relay(struct patches *patches, uint64_t address)
{
	const struct live_module *unused;
	struct live_patch *live;

	array_each(module, patches->modules)
		if (address - module->stubs.start < module->stubs.size)
			address = module->stubs.bias +
				  plan_origin_address(module->plan, address - module->stubs.start);
	live = patch_at(patches, address, &unused);
	if (!live || live->patch->kind != PATCH_ENTRY_AND_RELAY)
		return false;
	live->is_pinned = true;
	/* Only then would it stay for good, which is worth another stop. */
	return patches->goal == PATCHES_ALL_OUT;
}

static struct live_patch *patch_around(const struct patches *patches, uint64_t address)
{
	const struct live_module *module;
	struct live_patch *live = patch_at(patches, address, &module);

	return live && address != address_of(module, live) ? live : NULL;
}

static bool pin(struct patches *patches, uint64_t address)
{
	struct live_patch *live = patch_around(patches, address);

	if (live)
		live->is_pinned = true;
	return live;
}

/* Calls visit for every word of the stack, and returns whether any call has returned true. */
static bool scan(struct patches *patches, const struct stack_copy *stack,
		 bool (*visit)(struct patches *patches, uint64_t word))
{
	bool any = false;
	uint64_t word;

	for (size_t at = -stack->registers[MACHINE_STACK_REGISTER] % sizeof(word);
	     at + sizeof(word) <= stack->size; at += sizeof(word)) {
		memcpy(&word, stack->bytes + at, sizeof(word));
		any |= visit(patches, word);
	}
	return any;
}

static bool is_within_patch(struct patches *patches, uint64_t address)
{
	return patch_around(patches, address);
}

/* Where the stub has the instruction that lies at this offset of the patch, or 0. */
static uint64_t find_copy(const struct live_module *module, const struct patch *patch,
			  uint64_t offset)
{
	for (uint64_t at = patch->stub + patch->body;
	     at < module->plan->image_bytes &&
	     plan_origin_address(module->plan, at) - patch->address < patch->size;
	     at++)
		if (plan_origins(module->plan)[at] == offset)
			return module->stubs.start + at;
	return 0;
}

/* Returns the patch that the thread is in the way of, or NULL. *copy is where it can go instead. */
static struct live_patch *find_way(const struct patches *patches, const struct tracee *tracee,
				   uint64_t *copy)
{
	uint64_t next = cpu_next_address(&tracee->registers);
	const struct live_module *module;
	struct live_patch *live = patch_at(patches, next, &module);

	if (!live ||
	    cpu_register(&tracee->registers, MACHINE_PC_REGISTER) == address_of(module, live))
		return NULL;
	*copy = find_copy(module, live->patch, next - address_of(module, live));
	return live;
}

/* A signal may have come within a patch. Words that only look so are let be if the stack unwinds.
 */
bool patches_pin(struct patches *patches, const struct tracee *tracee, struct thread_view *view)
{
	uint64_t copy = 0;
	struct live_patch *live = find_way(patches, tracee, &copy);
	bool any = live && !copy;

	if (patches->goal != PATCHES_IN) {
		any = pin_relay(patches, cpu_next_address(&tracee->registers));
		return scan(patches, &view->stack, pin_relay) || any;
	}
	if (any)
		live->is_pinned = true;
	if (!scan(patches, &view->stack, is_within_patch))
		return any;
	thread_view_unwind(view, patches->target);
	if (view->unwound.end != UNWIND_WHOLE)
		return scan(patches, &view->stack, pin);
	for (size_t i = 1; i < view->unwound.extents.count; i++)
		if (view->unwound.extents.items[i].was_interrupted &&
		    !view->unwound.extents.items[i].is_in_stub)
			any |= pin(patches, view->unwound.extents.items[i].address);
	return any;
}

static bool is_wanted(const struct patches *patches, const struct patch *patch)
{
	const struct catalog *catalog = catalog_of(patches);
	const struct function_entry *entry =
		patch_has_head(patch) ? &catalog->arena->functions[patch->id] : NULL;

	if (patches->goal == PATCHES_IN)
		return patch->kind != PATCH_ENTRY || entry->wish != WISH_NOTHING;
	if (patch->kind >= PATCH_READ)
		return true;
	return patches->goal == PATCHES_OUT && catalog->selection->triggers &&
	       (patch->kind == PATCH_ENTRY_KEPT || patch->kind == PATCH_SLOT_USE ||
		(entry && entry->triggers));
}

/* One that is at a relay stands in code that is patched already. */
void patches_move_aside(struct patches *patches, struct tracee *tracee)
{
	uint64_t copy = 0;
	struct live_patch *live = find_way(patches, tracee, &copy);
	uint8_t bytes[PATCH_MAX_BYTES];
	const struct live_module *module;

	if (!live || !copy || !patch_at(patches, cpu_next_address(&tracee->registers), &module) ||
	    remote_read(tracee->tid, address_of(module, live), bytes, live->patch->size) !=
		    live->patch->size ||
	    patch_change(live->patch, bytes).size)
		return;
	cpu_move(&tracee->registers, copy);
	live->is_pinned |= !tracee_set_registers(tracee, &tracee->registers);
}

/* Returns whether the bytes have changed. A call whose branch stays is counted at its entry. */
static bool edit(struct patches *patches, const struct live_module *module,
		 const struct live_patch *live, uint8_t *bytes)
{
	const struct patch *patch = live->patch;
	uint64_t address = address_of(module, live);
	uint8_t patched[PATCH_MAX_BYTES];
	bool is_in, can_change;

	memcpy(patched, patch->original, patch->size);
	vsperf_arch_patch(patch, patched, (int64_t)(module->stubs.start + patch->stub - address));
	is_in = !memcmp(bytes, patched, patch->size);
	if (is_in == is_wanted(patches, patch) || (!is_in && patches->goal != PATCHES_IN) ||
	    (is_in && patches->goal == PATCHES_IN))
		return false;
	can_change = (is_in || !patch_change(patch, bytes).size) &&
		     reaches(&module->stubs, patch) &&
		     !change_straddles(patch_change(patch, patched), address, machine_page_bytes());
	if (can_change && !live->is_pinned) {
		memcpy(bytes, is_in ? patch->original : patched, patch->size);
		return true;
	}
	if (!is_in && patch->kind != PATCH_BRANCH)
		++*(can_change ? &patches->pinned : &patches->missed);
	return false;
}

/* Returns the patch after the last of those in neighbouring pages. */
static const struct live_patch *write_run(struct patches *patches, const struct live_module *module,
					  const struct live_patch *first)
{
	const struct live_patch *end = first, *last = module->patches.items + module->patches.count;
	uint64_t low = address_of(module, first), high = low;
	bool has_changed = false, is_there;
	uint8_t *bytes;

	for (; end < last && page_start(address_of(module, end)) <= page_end(high + (end == first));
	     end++)
		if (address_of(module, end) + end->patch->size > high)
			high = address_of(module, end) + end->patch->size;
	bytes = must(malloc(high - low + 1));
	is_there = remote_read(patches->target->tid, low, bytes, high - low) == high - low;
	for (const struct live_patch *live = first; is_there && live < end; live++)
		has_changed |=
			edit(patches, module, live, bytes + (address_of(module, live) - low));
	if (has_changed && !remote_write(patches->target->memory, low, bytes, high - low))
		patches->missed += (uint64_t)(end - first);
	free(bytes);
	return end;
}

void patches_write(struct patches *patches)
{
	array_each(module, patches->modules)
		for (const struct live_patch *live = module->patches.items;
		     module->patches.count && live < module->patches.items + module->patches.count;)
			live = write_run(patches, module, live);
}
