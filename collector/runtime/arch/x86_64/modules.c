/* What the loader does with an x86-64 module. */
#include "collector/runtime/arch/arch.h"

/* Pointers in data count too, so that they still equal the function's address afterwards. */
enum import_kind vsperf_arch_import_kind(uint32_t relocation_type)
{
	if (relocation_type == R_X86_64_JUMP_SLOT)
		return IMPORT_LAZY;
	return relocation_type == R_X86_64_GLOB_DAT || relocation_type == R_X86_64_64 ?
		       IMPORT_BOUND :
		       IMPORT_NONE;
}

int vsperf_arch_code_flags(const Elf64_Phdr *segments, size_t count, uintptr_t bias)
{
	(void)segments;
	(void)count;
	(void)bias;
	return 0;
}
