/*
 * A plan tells the runtime how to put binary probes into one module. It is a struct plan, then its
 * patches, its fix-ups, its image and its origins, and holds link-time addresses only, so that it
 * serves wherever the module is loaded.
 *
 * The image is the code of all stubs, to be placed within 2 GB of the module. Its first two words
 * are for the addresses of the probe, and of that for functions with triggers. A fix-up is the
 * offset of 32 bits in it to which the distance from the image to the module's bias must be added.
 *
 * Each byte of the image has an origin: the offset, from its patch, of the instruction that it
 * stands in for, plus ORIGIN_PUSH for each word that the stub has on the stack there.
 */
#ifndef COLLECTOR_PLAN_H
#define COLLECTOR_PLAN_H

#include <stdint.h>

enum { PATCH_BYTES = 5, PATCH_MAX_BYTES = 19, ORIGIN_PUSH = 64 };

/* A stub begins by pushing its cell's kind and id. Its body follows its call of the probe. */
enum { STUB_ID_OFFSET = 1, STUB_PROBE_BYTES = 19 };

struct plan {
	uint64_t patches, fixups, image_bytes;
};

struct patch {
	uint64_t address;
	uint32_t stub; /* its offset in the image */
	uint8_t size;
	uint8_t original[PATCH_MAX_BYTES]; /* what the stub stands in for; checked before patching
					    */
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

#endif
