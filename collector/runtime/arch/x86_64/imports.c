/* Lists x86-64's thunks, and the relocations through which modules import functions. */
#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/x86_64/thunks.h"

#include <elf.h>

#define DECLARE(name, handler)        \
	uintptr_t vsperf_real_##name; \
	__attribute__((visibility("hidden"))) void vsperf_thunk_##name(void);
JUMP_THUNKS(DECLARE)
CLEANUP_THUNKS(DECLARE)
DECLARE(dl_iterate_phdr, vsperf_answer_lookup)
PROCESS_THUNKS(DECLARE)

#define ENTRY(name, handler) { #name, vsperf_thunk_##name, &vsperf_real_##name },
const struct import vsperf_arch_thunks[] = { JUMP_THUNKS(ENTRY) CLEANUP_THUNKS(ENTRY) ENTRY(
	dl_iterate_phdr, vsperf_answer_lookup) PROCESS_THUNKS(ENTRY){ 0 } };

/* Pointers in data count too, so that they still equal the function's address afterwards. */
enum import_kind vsperf_arch_import_kind(uint32_t relocation_type)
{
	if (relocation_type == R_X86_64_JUMP_SLOT)
		return IMPORT_LAZY;
	return relocation_type == R_X86_64_GLOB_DAT || relocation_type == R_X86_64_64 ?
		       IMPORT_BOUND :
		       IMPORT_NONE;
}
