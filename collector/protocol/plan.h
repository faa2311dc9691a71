/*
 * A plan tells the runtime how to put binary probes into one module. It is a struct plan, then its
 * patches, its fix-ups, its image and its origins, and holds link-time addresses only, so that it
 * serves wherever the module is loaded.
 *
 * The image is the code of all stubs, to be placed near the module. A fix-up is an offset in it at
 * which something depends on where the two lie. Each CPU's stubs.h says how.
 *
 * Each byte of the image has an origin: the offset, from its patch, of the instruction that it
 * stands in for, plus ORIGIN_PUSH for each word that the stub has on the stack there.
 */
#ifndef COLLECTOR_PROTOCOL_PLAN_H
#define COLLECTOR_PROTOCOL_PLAN_H

#include <stdint.h>

enum { PATCH_MAX_BYTES = 19, ORIGIN_PUSH = 64 };

struct plan {
	uint64_t patches, fixups, image_bytes;
};

struct patch {
	uint64_t address;
	uint32_t stub; /* its offset in the image */
	uint32_t id;   /* of its function; ids rise through a plan */
	uint8_t size;
	uint8_t original[PATCH_MAX_BYTES]; /* what the stub stands in for; checked first */
};

static inline struct patch *plan_patches(const struct plan *plan)
{
	return (struct patch *)(plan + 1);
}

static inline uint32_t *plan_fixups(const struct plan *plan)
{
	return (uint32_t *)(plan_patches(plan) + plan->patches);
}

static inline uint8_t *plan_image(const struct plan *plan)
{
	return (uint8_t *)(plan_fixups(plan) + plan->fixups);
}

static inline uint8_t *plan_origins(const struct plan *plan)
{
	return plan_image(plan) + plan->image_bytes;
}

static inline uint64_t plan_bytes(const struct plan *plan)
{
	return sizeof(*plan) + plan->patches * sizeof(struct patch) +
	       plan->fixups * sizeof(uint32_t) + 2 * plan->image_bytes;
}

/* The patch whose stub holds this offset of the image. */
static inline const struct patch *plan_patch_at(const struct plan *plan, uint64_t offset)
{
	const struct patch *patches = plan_patches(plan);
	uint64_t low = 0;

	for (uint64_t high = plan->patches; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		if (patches[middle].stub <= offset)
			low = middle;
		else
			high = middle;
	}
	return &patches[low];
}

#endif
