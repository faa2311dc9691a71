/* Lists the thunks, and holds the addresses of the functions that they lead to. */
#include "collector/runtime/arch/arch.h"
#include "collector/runtime/arch/thunks.h"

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
