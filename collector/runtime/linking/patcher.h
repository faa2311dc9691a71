/* Applies a plan to a module that has been loaded. One that has run gets only its stubs. */
#ifndef COLLECTOR_RUNTIME_LINKING_PATCHER_H
#define COLLECTOR_RUNTIME_LINKING_PATCHER_H

#include "collector/runtime/linking/stub_areas.h"

#include <link.h>
#include <sys/mman.h>

static inline _Atomic uint64_t *stubs_key(uintptr_t image)
{
	return (_Atomic uint64_t *)image - 1;
}

static inline bool segment_is_code(const ElfW(Phdr) *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static inline int segment_protection(const ElfW(Phdr) *code)
{
	return PROT_READ | PROT_EXEC | (code->p_flags & PF_W ? PROT_WRITE : 0);
}

#pragma GCC visibility push(hidden)

struct mapping vsperf_segment_pages(const ElfW(Phdr) *segment, uintptr_t bias);

/* Paused. extent is the module's. Returns where the stubs are. */
struct stub_areas vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				    const struct plan *plan, uint32_t id);
/* Paused. Their module has gone. */
void vsperf_unmap_stubs(const struct stub_areas *areas, const struct plan *plan);
/* Paused. Another module has gone, whose return addresses the stubs may have cached. */
void vsperf_clear_caches(const struct stub_areas *areas, const struct plan *plan);

#pragma GCC visibility pop

#endif
