/* Gives each function that gets a probe a patch and a stub, and lays the plan out. */
#include "collector/instrument/planner.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 bool has_triggers)
{
	struct image *image = &planner->image;
	struct patch patch = { routine->address + routine->patch_offset,
			       arch_write_head(image, id, has_triggers), id, routine->patch_size };
	size_t at = routine->patch_offset, end = at + routine->patch_size;

	memcpy(patch.original, routine->code + at, patch.size);
	array_push(planner->patches, patch);
	for (size_t size = 1; size && at < end && at < routine->size; at += size) {
		image->origin = at - routine->patch_offset;
		size = arch_write_moved(image, routine->code + at, end - at, routine->address + at);
	}
	image->origin = at - routine->patch_offset;
	arch_write_jump(image, routine->address + at);
}

void planner_init(struct planner *planner)
{
	*planner = (struct planner){ 0 };
	arch_begin_image(&planner->image);
}

void planner_release(struct planner *planner)
{
	free(planner->patches.items);
	image_release(&planner->image);
}

uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity)
{
	const struct plan sizes = { planner->patches.count, planner->image.fixups.count,
				    planner->image.code.count };
	uint8_t *at = (uint8_t *)plan;

	if (plan_bytes(&sizes) <= capacity && sizes.patches) {
		at = mempcpy(at, &sizes, sizeof(sizes));
		at = mempcpy(at, planner->patches.items, sizes.patches * sizeof(struct patch));
		at = mempcpy(at, planner->image.fixups.items, sizes.fixups * sizeof(uint32_t));
		at = mempcpy(at, planner->image.code.items, sizes.image_bytes);
		memcpy(at, planner->image.origins.items, sizes.image_bytes);
	}
	return plan_bytes(&sizes);
}
