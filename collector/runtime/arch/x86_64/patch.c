/* Writes the jumps to x86-64 stubs. */
#include "collector/runtime/arch/patch.h"

#include "collector/machine/x86_64/stubs.h"

#include <stddef.h>

/* As a linker does for a function that is near. The prefix only keeps the length. */
static void bypass_slot(uint8_t *code, size_t size)
{
	enum {
		INDIRECT = 0xff,
		CALL_BY_SLOT = 0x15,
		ADDRESS_SIZE = 0x67,
		CALL = 0xe8,
		JUMP = 0xe9,
		LEA = 0x8d
	};
	uint8_t *opcode = code + size - sizeof(uint32_t) - 2;

	if (opcode[0] == INDIRECT) {
		opcode[1] = opcode[1] == CALL_BY_SLOT ? CALL : JUMP;
		opcode[0] = ADDRESS_SIZE;
	} else {
		opcode[0] = LEA;
	}
}

/* A branch, or a use of a slot, ends in the distance to its target. */
void vsperf_arch_patch(const struct patch *patch, uint8_t *bytes, int64_t distance)
{
	const uint32_t relay = 0xf02454ff; /* call *-16(%rsp) */

	if (patch->kind == PATCH_SLOT_USE)
		bypass_slot(bytes, patch->size);
	if (patch->kind == PATCH_BRANCH || patch->kind == PATCH_SLOT_USE) {
		store_word(bytes + patch->size - sizeof(uint32_t),
			   (uint32_t)(distance - patch->size));
	} else if (patch->kind != PATCH_STUB_ONLY) {
		bytes[0] = 0xe9;
		store_word(bytes + 1, (uint32_t)(distance - JUMP_BYTES));
	}
	if (patch->kind == PATCH_ENTRY_AND_RELAY)
		store_word(bytes + patch->size - RELAY_BYTES, relay);
}
