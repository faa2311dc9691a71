/*
 * The code of a plan's stubs while it is being written, with its fix-ups and origins. Start from
 * zeroes.
 */
#ifndef COLLECTOR_INSTRUMENT_ARCH_IMAGE_H
#define COLLECTOR_INSTRUMENT_ARCH_IMAGE_H

#include "common/array.h"

#include <stdint.h>

struct image {
	ARRAY(uint8_t) code, origins;
	ARRAY(uint32_t) fixups;
	size_t origin; /* of the bytes that are written next */
};

void image_add(struct image *image, const void *bytes, size_t size);
/* The bytes that are written next need a fix-up. kind is the CPU's own, and is added to it. */
void image_add_fixup(struct image *image, uint32_t kind);
void image_release(struct image *image);

#endif
