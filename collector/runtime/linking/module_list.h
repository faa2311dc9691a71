/*
 * The list of loaded modules. Changes are made under the loader's own lock, by working inside
 * dl_iterate_phdr. Probes read the list without that lock: an entry is valid while its end is
 * not 0.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_MODULE_LIST_H
#define COLLECTOR_RUNTIME_LINKING_MODULE_LIST_H

#include "collector/runtime/core/memory.h"
#include "collector/runtime/linking/stub_areas.h"

#include <link.h>

struct module {
	uintptr_t start, bias;
	_Atomic uintptr_t end;
	const ElfW(Phdr) *segments;
	uint16_t segment_count;
	uint64_t fingerprint;
	struct stub_areas stubs;
	const struct plan *plan;
	uint32_t id;
	bool seen, redirected;
	bool is_met;	 /* the adapters have had their look at it */
	bool is_foreign; /* in a namespace that dlmopen has made */
	bool has_writable_code, cannot_be_thinned;
	_Atomic bool is_withdrawn; /* since the session has ended */
	bool needs_stubs;	   /* something may still lead there, though */
	bool has_live_probes;	   /* and even to a probe */
};

struct module_list {
	GROWING(struct module) all; /* mostly in the loader's order */
};

#pragma GCC visibility push(hidden)

extern struct module_list vsperf_modules;

/* NULL if the address is in no stub of this session. */
struct module *vsperf_module_of_stub(uintptr_t address);

/* These two are paused. */
void vsperf_module_put_probes(const struct dl_phdr_info *info, struct module *module);
void vsperf_module_drop(struct module *module);

#pragma GCC visibility pop

/* The first size publishes the areas and the plan, to threads that hold no lock. */
static inline bool module_has_stubs(const struct module *module)
{
	return __atomic_load_n(&module->stubs.all[0].size, __ATOMIC_ACQUIRE);
}

static inline uint8_t *patch_place(const struct module *module, const struct patch *patch)
{
	return (uint8_t *)(module->bias + patch->address);
}

/* The count first, since an array that has been replaced is shorter. */
static inline struct module *modules_end(struct module **first)
{
	uint32_t count = vsperf_modules.all.count;

	*first = vsperf_modules.all.items;
	return count ? *first + count : *first;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): each is declared. */
#define each_module(each) \
	for (struct module *each = NULL, *last = modules_end(&each); each < last; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
