/* As wrap_jumps.S, in a file of its own so that only programs with an unwinder link it. */
#include "collector/runtime/runtime.h"

#include <unwind.h>

#ifndef PIC
void __real__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);
void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);

void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address)
{
	vsperf_probe_hidden(HIDDEN_CATCH, _Unwind_GetCFA(context));
	__real__Unwind_SetIP(context, address);
}
#endif
