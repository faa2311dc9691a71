/* The sanitizer cannot see into a CPU's own swap. This one promises no more than they all do. */
#include "collector/machine/portable/cpu.h"

bool portable_swap(uint64_t *word, uint64_t expected, uint64_t value);

bool portable_swap(uint64_t *word, uint64_t expected, uint64_t value)
{
	return machine_swap(word, expected, value);
}
