/* Reads loaded modules' dynamic sections. dlsym would allocate, and overwrite dlerror's text. */
#ifndef COLLECTOR_RUNTIME_LINKING_DYNAMIC_H
#define COLLECTOR_RUNTIME_LINKING_DYNAMIC_H

#include "collector/runtime/arch/arch.h"

#include <link.h>

struct dynamic {
	uintptr_t bias;
	const ElfW(Sym) *symbols;
	const char *strings;
	const uint32_t *hash, *gnu_hash;
	const uint16_t *versions;
	const ElfW(Verneed) *needs;
	const ElfW(Rela) *relocations[2]; /* those of data, and those of the linker's stubs */
	size_t relocation_bytes[2];
	const void *debug; /* the program's has the loader's struct r_debug */
};

struct import_slot {
	const char *name;
	const ElfW(Sym) *symbol;
	_Atomic uintptr_t *address;
	enum import_kind kind;
	const struct dynamic *dynamic;
};

#pragma GCC visibility push(hidden)

bool vsperf_dynamic_read(const struct dl_phdr_info *module, struct dynamic *dynamic);
/* The function that the module defines under this name, or 0. */
uintptr_t vsperf_dynamic_find(const struct dl_phdr_info *module, const char *name);
/* The same in the first module that has one. is_only may be NULL. */
uintptr_t vsperf_dynamic_search(const char *name, bool *is_only);
/* The module's segment of this type that holds the address, or NULL. */
const ElfW(Phdr) *vsperf_segment_at(const struct dl_phdr_info *module, uint32_t type,
				    uintptr_t address);
/* The contents of a note, or NULL. */
const uint8_t *vsperf_find_note(const struct dl_phdr_info *info, const char *name, uint32_t type,
				uint64_t *size);
/* Call visit for each relocation that gives an import's address to a slot, until it returns true.
 */
bool vsperf_each_import(const struct dl_phdr_info *module,
			bool (*visit)(void *context, const struct import_slot *slot),
			void *context);
/* The version that a slot asks for, or NULL. */
const char *vsperf_import_version(const struct import_slot *slot);

#pragma GCC visibility pop

#endif
