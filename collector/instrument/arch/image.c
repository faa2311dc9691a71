/* Appends to an image of stubs. */
#include "collector/instrument/arch/image.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

void image_add(struct image *image, const void *bytes, size_t size)
{
	size_t end = image->code.count + size;

	must_succeed(array_reserve(image->code, end) && array_reserve(image->origins, end));
	memset(image->origins.items + image->code.count, (int)image->origin, size);
	memcpy(image->code.items + image->code.count, bytes, size);
	image->code.count = image->origins.count = end;
}

void image_add_fixup(struct image *image, uint32_t kind)
{
	array_push(image->fixups, (uint32_t)image->code.count + kind);
}

void image_release(struct image *image)
{
	free(image->code.items);
	free(image->origins.items);
	free(image->fixups.items);
}
