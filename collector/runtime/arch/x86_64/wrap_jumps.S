/*
 * A static program has no imports to redirect, so vsperf.pc has the linker's --wrap lead here. The
 * handlers are weak: those flags may also be used with the shared runtime, which needs no help.
 */
#include "collector/runtime/arch/x86_64/thunk.inc"

#ifndef PIC
#define DEFINE(name, handler) .weak handler; THUNK __wrap_##name, handler, __real_##name@PLT;

JUMP_THUNKS(DEFINE)
#endif
