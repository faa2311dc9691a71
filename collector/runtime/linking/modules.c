/* Finds modules by address, and gives each its probes or takes them away. */
#include "collector/runtime/linking/modules.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/code.h"
#include "collector/runtime/core/ring.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/linking/module_list.h"
#include "collector/runtime/linking/patcher.h"

struct module_list vsperf_modules;

bool vsperf_module_find(uintptr_t address, uint32_t *id, uintptr_t *bias)
{
	each_module(module) {
		if (address < module->end && address >= module->start) {
			*id = module->id;
			*bias = module->id ? module->bias : 0;
			return true;
		}
	}
	return false;
}

/* *offset is set to where in the image the address is. */
static struct module *find_stub(uintptr_t address, uintptr_t *offset)
{
	each_module(module) {
		if (!module_has_stubs(module))
			continue;
		each_area(area, &module->stubs)
			if ((*offset = address - area->start) < area->size)
				return module;
	}
	return NULL;
}

struct module *vsperf_module_of_stub(uintptr_t address)
{
	return find_stub(address, &(uintptr_t){ 0 });
}

void *vsperf_stub_frames(uintptr_t address)
{
	uintptr_t offset = 0;
	const struct module *module = find_stub(address, &offset);

	return module ? vsperf_arch_stub_frames(
				address, origin_stack_bytes(plan_origins(module->plan)[offset]),
				module->bias + plan_origin_address(module->plan, offset)) :
			NULL;
}

/* The module that holds a probe, unless it is loaded twice. */
static struct module *module_with_probe(uint32_t id)
{
	struct module *found = NULL;

	each_module(module) {
		const struct plan *plan =
			module->end && module_has_stubs(module) ? module->plan : NULL;

		if (!plan || id < plan_patches(plan)->id ||
		    id > plan_patches(plan)[plan->patches - 1].id)
			continue;
		if (found)
			return NULL;
		found = module;
	}
	return found;
}

/*
 * This cannot wait for the loader's lock, and has no need of it: the module that this thread is
 * about to run in stays loaded. If another thread is at work here, a later probe tries again.
 */
void vsperf_modules_thin(uint32_t id)
{
	struct module *module = module_with_probe(id);
	const struct patch *patches;

	if (!module || atomic_exchange(&vsperf_unforked.thinning_lock, 1))
		return;
	patches = plan_patches(module->plan);
	vsperf_code_begin_changes();
	for (uint64_t i = 0; i < module->plan->patches && !module->cannot_be_thinned; i++) {
		uint32_t other = patches[i].id;

		if (other < arena_functions_used(&vsperf_runtime.arena) &&
		    vsperf_runtime.arena.functions[other].wish)
			each_area(area, &module->stubs)
				module->cannot_be_thinned |= !vsperf_arch_unpatch(
					&patches[i], module->bias, area->start,
					module->has_writable_code,
					vsperf_runtime.arena.functions[other].wish);
	}
	vsperf_code_end_changes();
	vsperf_unlock(&vsperf_unforked.thinning_lock);
}

void vsperf_module_drop(struct module *module)
{
	vsperf_arch_forget_callers(module->start, module->end);
	module->end = 0;
	vsperf_unmap_stubs(&module->stubs, module->plan);
	module->stubs.all[0].size = 0;
	if (module->plan)
		vsperf_view_close(module->plan, plan_bytes(module->plan));
	module->plan = NULL;
	each_module(other)
		vsperf_clear_caches(&other->stubs, other->plan);
}

/* NULL if the module is to have no probes, or they cannot be mapped. */
static const struct plan *fetch_plan(uint32_t id)
{
	const struct arena *arena = &vsperf_runtime.arena;
	uint32_t offset = vsperf_ring_ask(MESSAGE_PLAN, &id, sizeof(id));
	uint32_t functions =
		at_most(FIRST_FUNCTION + arena->header->functions_used, arena->layout.functions);
	const struct plan *head =
		offset ? vsperf_view_open(PART_PLANS, offset, sizeof(*head)) : NULL;
	const struct plan *plan =
		head && arena_reach(arena, TABLE_FUNCTIONS, functions) == functions ?
			vsperf_view_open(PART_PLANS, offset, plan_bytes(head)) :
			NULL;

	if (offset && !plan)
		arena->header->omissions[OMITTED_LOST_PROBES] += head ? head->patches : 1;
	vsperf_view_close(head, sizeof(*head));
	return plan;
}

/* It has been unloaded unseen, and loaded to the same place again. */
static bool has_come_back(const struct module *module)
{
	const struct patch *patches = plan_patches(module->plan);

	for (uint64_t i = 0; i < module->plan->patches; i++)
		if (patch_change(&patches[i], patch_place(module, &patches[i])).size)
			return false;
	return !vsperf_runtime.arena.processes[vsperf_runtime.process].awaits_patches;
}

static void publish_stubs(struct module *module, struct stub_areas stubs)
{
	size_t first_size = stubs.all[0].size;

	stubs.all[0].size = 0;
	module->stubs = stubs;
	__atomic_store_n(&module->stubs.all[0].size, first_size, __ATOMIC_RELEASE);
}

void vsperf_module_put_probes(const struct dl_phdr_info *info, struct module *module)
{
	const struct mapping extent = { module->start, module->end - module->start };

	if (!module->plan)
		module->plan = fetch_plan(module->id);
	if (!module->plan)
		return;
	vsperf_code_begin_changes();
	if (!module_has_stubs(module) || has_come_back(module))
		publish_stubs(module, vsperf_apply_plan(info, extent, module->plan, module->id));
	vsperf_code_end_changes();
}
