/*
 * Finds room for a module's stubs. One copy of the image serves, unless a jump could then not reach
 * it from all of the code. There may then be a copy on each side of the module, and a patch goes to
 * the lower one if it can.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_STUB_AREAS_H
#define COLLECTOR_RUNTIME_LINKING_STUB_AREAS_H

#include "collector/protocol/plan.h"
#include "collector/runtime/core/runtime.h"

enum { STUB_AREAS = MACHINE_JUMP_REACH_BYTES < MACHINE_DATA_REACH_BYTES ? 2 : 1 };

/* The images, by address. Those that are not there have a size of 0, and come last. */
struct stub_areas {
	struct mapping all[STUB_AREAS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): each is declared. */
#define each_area(each, areas)                          \
	for (const struct mapping *each = (areas)->all; \
	     each < (areas)->all + STUB_AREAS && each->size; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The address of the stub for a patch at this place, or 0 if none is within its reach. */
static inline uintptr_t stub_for_patch(const struct stub_areas *areas, const struct patch *patch,
				       uintptr_t place)
{
	each_area(area, areas)
		if (patch->kind == PATCH_STUB_ONLY ||
		    patch_reaches((int64_t)(area->start + patch->stub - place)))
			return area->start + patch->stub;
	return 0;
}

#pragma GCC visibility push(hidden)

/* Paused. extent is the module's. The areas are writable, and so are their caches and keys. */
struct stub_areas vsperf_stub_areas_map(struct mapping extent, uintptr_t bias,
					const struct plan *plan);
void vsperf_stub_areas_unmap(const struct stub_areas *areas, const struct plan *plan);

#pragma GCC visibility pop

#endif
