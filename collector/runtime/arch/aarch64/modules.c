/* What the loader does with an aarch64 module. */
#include "collector/runtime/arch/arch.h"

#include <sys/auxv.h>

enum { HAS_BTI = 1 << 17, GUARDED = 0x10, PROPERTY_SEGMENT = 0x6474e553, MARKED_FOR_BTI = 1 };

#define FEATURES_PROPERTY 0xc0000000U

/* Pointers in data count too, so that they still equal the function's address afterwards. */
enum import_kind vsperf_arch_import_kind(uint32_t relocation_type)
{
	if (relocation_type == R_AARCH64_JUMP_SLOT)
		return IMPORT_LAZY;
	return relocation_type == R_AARCH64_GLOB_DAT || relocation_type == R_AARCH64_ABS64 ?
		       IMPORT_BOUND :
		       IMPORT_NONE;
}

/* After the note's head and name, each property has a type, a size, and that many bytes. */
static bool is_marked_for_bti(const uint32_t *note, size_t words)
{
	for (size_t at = 4; at + 2 < words; at += 2 + (note[at + 1] + (size_t)7) / 8 * 2)
		if (note[at] == FEATURES_PROPERTY)
			return note[at + 2] & MARKED_FOR_BTI;
	return false;
}

int vsperf_arch_code_flags(const Elf64_Phdr *segments, size_t count, uintptr_t bias)
{
	for (size_t i = 0; getauxval(AT_HWCAP2) & HAS_BTI && i < count; i++)
		if (segments[i].p_type == PROPERTY_SEGMENT &&
		    is_marked_for_bti((const uint32_t *)(bias + segments[i].p_vaddr),
				      segments[i].p_memsz / sizeof(uint32_t)))
			return GUARDED;
	return 0;
}
