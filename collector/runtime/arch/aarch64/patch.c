/* Writes the branches to aarch64 stubs. */
#include "collector/runtime/arch/patch.h"

#include "collector/machine/aarch64/stubs.h"

/* A call stays a call. Any other patch is a plain branch, even if it displaces a call. */
void vsperf_arch_patch(const struct patch *patch, uint8_t *bytes, int64_t distance)
{
	const uint32_t word = a64_load(bytes);
	const bool calls = patch->kind == PATCH_BRANCH ?
				   word >> 31 :
				   patch->kind == PATCH_SLOT_USE && (word & 0xffff0000) == A64_BLR;

	if (patch->kind != PATCH_STUB_ONLY)
		a64_store(bytes, a64_branch(calls ? A64_BL : A64_B, distance));
}
