/* Calls into other modules, probed at the linker's stubs for them. */
#ifndef COLLECTOR_INSTRUMENT_LIBCALLS_H
#define COLLECTOR_INSTRUMENT_LIBCALLS_H

#include "collector/instrument/survey.h"

/* Some functions return twice, depend on their caller, or are part of the language's machinery. */
bool libcall_is_left_alone(const char *name);

/* If a linker's stub is at address, describe it, and return the name that it imports. Else NULL. */
const char *linker_stub_read(const struct binary *binary, uint64_t address, struct routine *stub);

/* Takes a stub that may be probed, with the name of the function that it leads to. */
typedef void libcall_visitor(void *context, const struct routine *stub, const char *name);

/* Returns how many of the linker's stubs are of a kind that cannot be probed. */
uint64_t libcalls_each(const struct survey *survey, libcall_visitor *visit, void *context);

#endif
