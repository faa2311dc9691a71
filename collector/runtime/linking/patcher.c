/* Fills in a plan's stubs near their module, and patches the module's code. */
#include "collector/runtime/linking/patcher.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/patch.h"
#include "collector/runtime/core/code.h"
#include "collector/runtime/core/counters.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/ring.h"
#include "collector/runtime/linking/dynamic.h"

#include <elf.h>
#include <sys/mman.h>

static bool fill_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	const uint8_t *bytes = plan_image(plan);
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= plan->image_bytes; at += sizeof(uint64_t))
		__builtin_memcpy(image + at, bytes + at, sizeof(uint64_t));
	for (; at < plan->image_bytes; at++)
		image[at] = bytes[at];
	if (plan->counters && !vsperf_counters_add_key(stubs_key((uintptr_t)image)))
		return false;
	vsperf_counters_need(plan->counters);
	vsperf_arch_fix_image(image, plan, bias);
	return vsperf_code_seal((struct mapping){ (uintptr_t)image, plan->image_bytes }, 0);
}

/* A debugger's breakpoint or a text relocation makes the bytes differ from the file's. */
static bool apply_patch(const struct patch *patch, uint8_t *bytes, uintptr_t place,
			const struct stub_areas *areas)
{
	uintptr_t stub = stub_for_patch(areas, patch, place);

	if (!stub || patch_change(patch, bytes).size)
		return false;
	vsperf_arch_patch(patch, bytes, (int64_t)(stub - place));
	machine_sync_code(bytes, patch->size);
	return true;
}

struct mapping vsperf_segment_pages(const ElfW(Phdr) *segment, uintptr_t bias)
{
	uintptr_t start = page_start(bias + segment->p_vaddr);

	return (struct mapping){ start, bias + segment->p_vaddr + segment->p_memsz - start };
}

/* Returns the number of patches applied. */
static uint64_t patch_segment(const struct dl_phdr_info *module, const ElfW(Phdr) *segment,
			      const struct plan *plan, const struct stub_areas *areas)
{
	const uintptr_t bias = module->dlpi_addr;
	const int flags = vsperf_arch_code_flags(module->dlpi_phdr, module->dlpi_phnum, bias);
	const struct mapping code = vsperf_segment_pages(segment, bias);
	const struct patch *patches = plan_patches(plan);
	uint8_t *opened = vsperf_code_open(code);
	uint64_t applied = 0;

	if (!opened)
		return 0;
	for (const struct patch *patch = patches; patch < patches + plan->patches; patch++)
		if (patch->address >= segment->p_vaddr &&
		    patch->address + patch->size <= segment->p_vaddr + segment->p_filesz)
			applied += apply_patch(patch, opened + (bias + patch->address - code.start),
					       bias + patch->address, areas);
	return vsperf_code_close(code, opened, segment_protection(segment) | flags) ? applied : 0;
}

/* Code that runs already is the monitor's to patch, once it has stopped every thread. */
static uint64_t patch_module(const struct dl_phdr_info *module, const struct plan *plan,
			     const struct stub_areas *areas)
{
	uint64_t applied = 0;

	if (vsperf_runtime.is_attaching)
		return plan->patches;
	for (int i = 0; i < module->dlpi_phnum; i++)
		if (segment_is_code(&module->dlpi_phdr[i]))
			applied += patch_segment(module, &module->dlpi_phdr[i], plan, areas);
	return applied;
}

static bool fill_areas(const struct stub_areas *areas, const struct plan *plan, uintptr_t bias,
		       uint32_t id)
{
	each_area(area, areas)
		if (!fill_image((uint8_t *)area->start, plan, bias))
			return false;
	each_area(area, areas) {
		const struct message_mapping stubs = { area->start, area->size, bias, id,
						       MAPPING_STUBS };

		vsperf_ring_send(MESSAGE_MAPPING, &stubs, sizeof(stubs));
	}
	return areas->all[0].size;
}

struct stub_areas vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				    const struct plan *plan, uint32_t id)
{
	struct stub_areas areas = { 0 };
	uint64_t applied = 0;

	if (vsperf_arch_prepare())
		areas = vsperf_stub_areas_map(extent, module->dlpi_addr, plan);
	if (fill_areas(&areas, plan, module->dlpi_addr, id)) {
		/* No sample may come from the stubs before the monitor knows them. */
		if (vsperf_runtime.arena.layout.has_samples)
			vsperf_ring_wait();
		applied = patch_module(module, plan, &areas);
	}
	if (plan_has_probes(plan)) {
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_PROBES] +=
			plan->patches - applied;
		vsperf_runtime.has_binary_probes |= applied > 0;
	} else if (plan_patches(plan)->kind == PATCH_LEAP &&
		   !vsperf_dynamic_find(module, "_Unwind_SetIP")) {
		/* Imports tell of most of a shared unwinder's jumps anyway. */
		vsperf_runtime.arena.header->omissions[OMITTED_JUMPS] += plan->patches - applied;
	}
	return areas;
}

void vsperf_unmap_stubs(const struct stub_areas *areas, const struct plan *plan)
{
	each_area(area, areas)
		vsperf_counters_drop_key(stubs_key(area->start));
	vsperf_stub_areas_unmap(areas, plan);
}

void vsperf_clear_caches(const struct stub_areas *areas, const struct plan *plan)
{
	each_area(area, areas)
		for (_Atomic uint64_t *cache = stubs_key(area->start) - plan->caches;
		     cache < stubs_key(area->start); cache++)
			if (*cache)
				*cache = 0;
}
