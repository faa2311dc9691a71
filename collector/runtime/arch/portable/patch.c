/* A CPU that has no code of its own has no patches. */
#include "collector/runtime/arch/patch.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): other CPUs write them. */
void vsperf_arch_patch(const struct patch *patch, uint8_t *bytes, int64_t distance)
{
	(void)patch;
	(void)bytes;
	(void)distance;
}
