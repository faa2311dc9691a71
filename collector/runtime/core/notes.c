/* Writes a note about an allocation or a lock, with a pause only where a probe would need one. */
#include "collector/runtime/core/notes.h"

ALWAYS_INLINE void put(uint64_t cell)
{
	struct pause pause;

	if (likely(ring_try(cell, FORM_MESSAGE, 0, PATH_NONE)) || !vsperf_pause(&pause))
		return;
	vsperf_ring_put(cell);
	vsperf_resume(&pause, 0, 0);
}

void vsperf_note(enum message_type type, uintptr_t address, const uint64_t *operands, int count)
{
	if (current_path() == PATH_NONE)
		return;
	for (int i = 0; i < count; i++)
		put(cell_message(MESSAGE_OPERAND, operands[i]));
	put(cell_message(type, address));
}
