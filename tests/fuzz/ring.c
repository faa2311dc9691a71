/* Whatever a program leaves in the shared memory, the monitor must write a valid file. */
#include "tests/fuzz/stage.h"

#include <stdlib.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return mutate_lines(data, size, capacity, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct vsp_text file = script_play((const char *)data, size, !choice_for(data, size, 128));

	require_valid(file, "the monitor");
	free((void *)file.data);
	return 0;
}
