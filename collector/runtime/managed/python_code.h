/* Gives each Python code object its id at its first call, and keeps that in the object. */
#ifndef COLLECTOR_RUNTIME_MANAGED_PYTHON_CODE_H
#define COLLECTOR_RUNTIME_MANAGED_PYTHON_CODE_H

#include "collector/runtime/managed/python_api.h"

/*
 * A code object's word has the id, or 0, and a bit that shows it to be defined. On 3.11, a
 * generator's has above them where its first instruction is, plus 1.
 */
enum { CODE_ID_MASK = (1 << CELL_FUNCTION_BITS) - 1, CODE_DEFINED, CODE_START_SHIFT = 24 };

#pragma GCC visibility push(hidden)

extern intptr_t vsperf_python_extra_index;

/* Once for each start of the interpreter. False if it has no room for the adapter's word. */
bool vsperf_python_code_init(void);
/* The code is that of the frame that is running. */
uintptr_t vsperf_python_code_define(struct py_object *code);

/*
 * Whether an exception at this offset came before the call was announced. Only 3.12 does not run
 * signal handlers there, and Ctrl-C or a time-out often ends a call so.
 */
bool vsperf_python_is_unannounced(struct py_object *code, long offset);

/* The next code from a string is the program itself, as after -c. */
void vsperf_python_expect_command(void);
/* While this is set, a function of this name is the pretended one, and no other is chosen. */
void vsperf_python_rehearse(const char *name);

#pragma GCC visibility pop

ALWAYS_INLINE uintptr_t code_word(struct py_object *code)
{
	uintptr_t word = 0;

	vsperf_python.extra.get(code, vsperf_python_extra_index, &word);
	return likely(word) ? word : vsperf_python_code_define(code);
}

#endif
