/* Maps a plan's stubs near their module, and patches the module's code. */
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

enum { STEP_BYTES = 1 << 20 };

/* The kernel takes address as a hint, and so keeps clear of stacks and of the room for sites. */
static uint8_t *map_within(uintptr_t address, size_t size, uintptr_t lowest, uintptr_t highest)
{
	long result = system_call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (result > 0 && (uintptr_t)result >= lowest && (uintptr_t)result + size <= highest)
		return (uint8_t *)result;
	if (result > 0)
		system_call(SYS_munmap, result, size);
	return NULL;
}

/* Below the module, or else as far above it as can be, which leaves room for the heap to grow. */
static uint8_t *map_near(uintptr_t start, uintptr_t end, size_t size, uintptr_t reach)
{
	uintptr_t lowest = end > reach ? end - reach : 0, highest = start + reach;
	uint8_t *image = NULL;

	for (uintptr_t gap = size; !image && gap + STEP_BYTES < start && start - gap > lowest;
	     gap += STEP_BYTES)
		image = map_within(page_start(start - gap), size, lowest, highest);
	for (uintptr_t at = highest - size; !image && at > end && size < reach; at -= STEP_BYTES)
		image = map_within(page_start(at), size, lowest, highest);
	return image;
}

/* What lies before the image, and stays writable: the stubs' caches, and the counters' key. */
static size_t data_bytes(const struct plan *plan)
{
	return page_end((plan->caches + 1) * sizeof(uint64_t));
}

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
static bool apply_patch(const struct patch *patch, uint8_t *bytes, int64_t image_distance)
{
	if (patch_change(patch, bytes).size)
		return false;
	vsperf_arch_patch(patch, bytes, image_distance + patch->stub);
	return true;
}

struct mapping vsperf_segment_pages(const ElfW(Phdr) *segment, uintptr_t bias)
{
	uintptr_t start = page_start(bias + segment->p_vaddr);

	return (struct mapping){ start, bias + segment->p_vaddr + segment->p_memsz - start };
}

/* Returns the number of patches applied. */
static uint64_t patch_segment(const ElfW(Phdr) *segment, uintptr_t bias, const struct plan *plan,
			      const uint8_t *image)
{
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
					       (int64_t)((uintptr_t)image - bias - patch->address));
	return vsperf_code_close(code, opened, segment_protection(segment)) ? applied : 0;
}

/* Code that runs already is the monitor's to patch, once it has stopped every thread. */
static uint64_t patch_module(const struct dl_phdr_info *module, const struct plan *plan,
			     const uint8_t *image)
{
	uint64_t applied = 0;

	if (vsperf_runtime.is_attaching)
		return plan->patches;
	for (int i = 0; i < module->dlpi_phnum; i++)
		if (segment_is_code(&module->dlpi_phdr[i]))
			applied += patch_segment(&module->dlpi_phdr[i], module->dlpi_addr, plan,
						 image);
	return applied;
}

struct mapping vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				 const struct plan *plan, uint32_t id)
{
	uintptr_t reach = vsperf_arch_prepare();
	uint8_t *block =
		reach ? map_near(extent.start, extent.start + extent.size,
				 data_bytes(plan) + plan->image_bytes, reach - STEP_BYTES) :
			NULL;
	uint8_t *image = block ? block + data_bytes(plan) : NULL;
	const struct message_mapping stubs = { (uintptr_t)image, plan->image_bytes,
					       module->dlpi_addr, id, MAPPING_STUBS };
	uint64_t applied = 0;

	if (image)
		vsperf_note_own_code((int64_t)page_end(plan->image_bytes));
	if (image && fill_image(image, plan, module->dlpi_addr)) {
		vsperf_ring_send(MESSAGE_MAPPING, &stubs, sizeof(stubs));
		/* No sample may come from the stubs before the monitor knows them. */
		if (vsperf_runtime.arena.layout.has_samples)
			vsperf_ring_wait();
		applied = patch_module(module, plan, image);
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
	return (struct mapping){ (uintptr_t)image, image ? plan->image_bytes : 0 };
}

void vsperf_unmap_stubs(struct mapping stubs, const struct plan *plan)
{
	vsperf_counters_drop_key(stubs_key(stubs.start));
	system_call(SYS_munmap, stubs.start - data_bytes(plan), data_bytes(plan) + stubs.size);
	vsperf_note_own_code(-(int64_t)page_end(stubs.size));
}

void vsperf_clear_caches(struct mapping stubs, const struct plan *plan)
{
	for (_Atomic uint64_t *cache = stubs_key(stubs.start) - plan->caches;
	     cache < stubs_key(stubs.start); cache++)
		if (*cache)
			*cache = 0;
}
