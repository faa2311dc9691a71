/* Reads loaded modules' dynamic sections. dlsym would allocate, and overwrite dlerror's text. */
#ifndef COLLECTOR_RUNTIME_LINKING_DYNAMIC_H
#define COLLECTOR_RUNTIME_LINKING_DYNAMIC_H

#include "collector/runtime/core/runtime.h"

#include <link.h>

struct dynamic {
	uintptr_t bias;
	const ElfW(Sym) *symbols;
	const char *strings;
	const uint32_t *hash, *gnu_hash;
	const uint16_t *versions;
	const ElfW(Rela) *relocations[2]; /* those of data, and those of the linker's stubs */
	size_t relocation_bytes[2];
};

#pragma GCC visibility push(hidden)

bool vsperf_dynamic_read(const struct dl_phdr_info *module, struct dynamic *dynamic);
/* The function that the module defines under this name, or 0. */
uintptr_t vsperf_dynamic_find(const struct dl_phdr_info *module, const char *name);
/* The same in the first module that has one. is_only may be NULL. */
uintptr_t vsperf_dynamic_search(const char *name, bool *is_only);
/* strcmp may be the program's own, and probed. */
bool vsperf_same_text(const char *a, const char *b);

#pragma GCC visibility pop

#endif
