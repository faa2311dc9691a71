/*
 * Takes a module's patches out while its code runs.
 *
 * A patched page is the process's own copy of a page of a file, so dropping it brings the file's
 * back: all at once for every thread, and with no right to write code. That is done only where
 * nothing but the patches would be lost. What is left is undone a write at a time.
 */
#include "collector/runtime/linking/withdrawal.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/patch.h"
#include "collector/runtime/core/counters.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/linking/patcher.h"

#include <errno.h>

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

/* Less than a huge page, so that code which a program has moved to those is never dropped. */
enum { MOST_DROPPED_BYTES = 1 << 20 };

enum page_state { PAGE_PLAIN, PAGE_PATCHED, PAGE_KEPT };

/* A module's pages, from its first. */
struct pages {
	uintptr_t start;
	size_t count;
	uint8_t *states;
};

static bool keys_are_spoilt;
static _Atomic bool are_retired;

static bool is_applied(const struct module *module, const struct patch *patch)
{
	const uint8_t *code = patch_place(module, patch);
	const uintptr_t stub = stub_for_patch(&module->stubs, patch, (uintptr_t)code);
	uint8_t bytes[PATCH_MAX_BYTES];

	if (!stub || !patch_change(patch, code).size)
		return false;
	for (int i = 0; i < patch->size; i++)
		bytes[i] = patch->original[i];
	vsperf_arch_patch(patch, bytes, (int64_t)(stub - (uintptr_t)code));
	for (int i = 0; i < patch->size; i++)
		if (bytes[i] != code[i])
			return false;
	return true;
}

static void mark(const struct pages *pages, uintptr_t address, enum page_state state)
{
	uint8_t *marked = &pages->states[(address - pages->start) / machine_page_bytes()];

	*marked = *marked > state ? *marked : state;
}

/* Returns what undoing the patch would add to the sum. Two pages do not go in one instant. */
static uint64_t mark_patch(const struct module *module, const struct pages *pages,
			   const struct patch *patch)
{
	const uint8_t *code = patch_place(module, patch);
	const struct change change = patch_change(patch, code);
	bool stays =
		change.size && (patch->kind == PATCH_ENTRY_AND_RELAY ||
				change_straddles(change, (uintptr_t)code, machine_page_bytes()));
	uint64_t sum = 0;

	mark(pages, (uintptr_t)code, stays ? PAGE_KEPT : PAGE_PATCHED);
	mark(pages, (uintptr_t)code + patch->size - 1, stays ? PAGE_KEPT : PAGE_PATCHED);
	for (uint64_t i = change.offset, at; i < change.offset + change.size; i++) {
		at = patch->address + i;
		sum += code_term((uint64_t)(patch->original[i] - code[i]) << 8 * (at % 8),
				 at - at % 8);
	}
	return sum;
}

/* The kernel takes this advice only for anonymous memory. */
static bool is_of_a_file(uintptr_t page)
{
	long result = system_call(SYS_madvise, page, machine_page_bytes(), MADV_WIPEONFORK);

	if (!result)
		system_call(SYS_madvise, page, machine_page_bytes(), MADV_KEEPONFORK);
	return result == -EINVAL;
}

static bool can_drop(const struct module *module, const struct pages *pages)
{
	const struct patch *patches = plan_patches(module->plan);
	uint64_t sum = 0;

	for (uint64_t i = 0; i < module->plan->patches; i++)
		if (patches[i].kind != PATCH_STUB_ONLY)
			sum += mark_patch(module, pages, &patches[i]);
	for (size_t i = 0; i < pages->count; i++) {
		uintptr_t page = pages->start + i * machine_page_bytes();

		if (!pages->states[i])
			continue;
		if (!is_of_a_file(page))
			return false;
		sum += code_sum((const uint64_t *)page, page - module->bias, machine_page_bytes());
	}
	return sum == module->plan->code_sum;
}

static void drop(const struct pages *pages)
{
	const size_t page_bytes = machine_page_bytes(), most = MOST_DROPPED_BYTES / page_bytes;

	for (size_t first = 0, count; first < pages->count; first += count + !count) {
		uintptr_t start = pages->start + first * page_bytes;

		for (count = 0; first + count < pages->count && count < most &&
				pages->states[first + count] == PAGE_PATCHED;)
			count++;
		if (count && system_call(SYS_madvise, start, count * page_bytes, MADV_DONTNEED))
			system_call(SYS_madvise, start, count * page_bytes, MADV_DONTNEED_LOCKED);
	}
}

static void drop_patched_pages(const struct module *module)
{
	struct pages pages = { page_start(module->start),
			       (page_end(module->end) - page_start(module->start)) /
				       machine_page_bytes() };

	pages.states = module->has_writable_code ? NULL : vsperf_memory_new(pages.count);
	if (pages.states && can_drop(module, &pages))
		drop(&pages);
	vsperf_memory_free(pages.states, pages.count);
}

/* A register may hold the address of a stub that has no patch. */
static bool is_left(const struct module *module, const struct patch *patch)
{
	return patch->kind == PATCH_STUB_ONLY || is_applied(module, patch);
}

static bool has_any_left(const struct module *module, bool only_probes)
{
	const struct patch *patches = plan_patches(module->plan);

	for (uint64_t i = 0; i < module->plan->patches; i++)
		if ((!only_probes || patch_has_head(&patches[i])) && is_left(module, &patches[i]))
			return true;
	return false;
}

static bool protect(const struct module *module, int more)
{
	const int flags =
		vsperf_arch_code_flags(module->segments, module->segment_count, module->bias);
	bool worked = true;

	each_area(area, &module->stubs)
		worked &= !system_call(SYS_mprotect, area->start, area->size,
				       PROT_READ | PROT_EXEC | more);
	for (const ElfW(Phdr) *segment = module->segments;
	     segment < module->segments + module->segment_count; segment++) {
		const struct mapping code = vsperf_segment_pages(segment, module->bias);

		if (segment_is_code(segment))
			worked &= !system_call(SYS_mprotect, code.start, code.size,
					       segment_protection(segment) | flags | more);
	}
	return worked;
}

static void undo_the_rest(struct module *module)
{
	const struct patch *patches = plan_patches(module->plan);
	bool is_writable = protect(module, PROT_WRITE);

	for (uint64_t i = 0; is_writable && i < module->plan->patches; i++)
		if (is_left(module, &patches[i]))
			each_area(area, &module->stubs)
				vsperf_arch_withdraw(&patches[i], patch_place(module, &patches[i]),
						     (uint8_t *)area->start + patches[i].stub);
	protect(module, 0);
	module->needs_stubs = has_any_left(module, false);
	module->has_live_probes = !is_writable && has_any_left(module, true);
}

/* Under the lock. */
static void withdraw(struct module *module)
{
	if (module->is_withdrawn || !module_has_stubs(module))
		return;
	if (!keys_are_spoilt)
		vsperf_counters_spoil_keys();
	keys_are_spoilt = true;
	drop_patched_pages(module);
	if (has_any_left(module, false))
		undo_the_rest(module);
	if (module->plan->counters)
		each_area(area, &module->stubs)
			vsperf_counters_restore_key(stubs_key(area->start));
	module->is_withdrawn = true;
}

/* If another thread is at work here, a later probe tries again. */
bool vsperf_vet_stub(uintptr_t address)
{
	struct module *module = are_retired ? NULL : vsperf_module_of_stub(address);
	struct pause pause;

	if (!module || vsperf_in_session() || module->is_withdrawn)
		return module;
	if (vsperf_thread.paused || vsperf_unforked.thinning_lock)
		return false;
	vsperf_block_signals(&pause);
	if (!atomic_exchange(&vsperf_unforked.thinning_lock, 1)) {
		if (!are_retired)
			withdraw(module);
		vsperf_unlock(&vsperf_unforked.thinning_lock);
	}
	vsperf_unblock_signals(&pause);
	return module->is_withdrawn;
}

void vsperf_module_withdraw(struct module *module)
{
	vsperf_lock(&vsperf_unforked.thinning_lock);
	withdraw(module);
	vsperf_unlock(&vsperf_unforked.thinning_lock);
}

bool vsperf_modules_retire(void)
{
	each_module(module)
		if (module->end && module->has_live_probes)
			return false;
	are_retired = true;
	return vsperf_counters_retire();
}

void vsperf_modules_release(bool keeps_stubs)
{
	each_module(module) {
		const struct stub_areas stubs = module->stubs;

		module->end = module->stubs.all[0].size = 0;
		if (!keeps_stubs && !module->needs_stubs)
			vsperf_unmap_stubs(&stubs, module->plan);
		if (module->plan)
			vsperf_view_close(module->plan, plan_bytes(module->plan));
	}
	vsperf_modules.all.count = 0;
	are_retired = keys_are_spoilt = false;
}
