/* Points modules' imports of a few library functions at the runtime. */
#ifndef COLLECTOR_RUNTIME_LINKING_IMPORTS_H
#define COLLECTOR_RUNTIME_LINKING_IMPORTS_H

#include "collector/runtime/arch/arch.h"

#include <link.h>

#pragma GCC visibility push(hidden)

/* The functions that take the place of the C library's empty hooks. */
void vsperf_imports_init(void (*enter)(void *, void *), void (*exit)(void *, void *));

/* Paused. The module has been relocated. A foreign one is in a namespace that dlmopen has made. */
void vsperf_redirect_imports(const struct dl_phdr_info *module, bool is_foreign);
/* The same for one more function, in this module alone. Returns whether it could. */
bool vsperf_redirect_import(const struct dl_phdr_info *module, const struct import *import);

#pragma GCC visibility pop

#endif
