/* The thunks that modules' imports are pointed at. */
#include "collector/runtime/arch/x86_64/thunks.h"

#define DEFINE(name, handler) THUNK vsperf_thunk_##name, handler, *vsperf_real_##name(%rip);

JUMP_THUNKS(DEFINE)
CLEANUP_THUNKS(DEFINE)
PROCESS_THUNKS(DEFINE)
