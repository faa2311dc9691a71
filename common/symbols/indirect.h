/*
 * A function with several versions, as by target_clones, has a stub of the linker's for its
 * address. That is what gcc gives to hooks, and no symbol names it.
 */
#ifndef COMMON_SYMBOLS_INDIRECT_H
#define COMMON_SYMBOLS_INDIRECT_H

#include "common/array.h"

#include <libelf.h>
#include <stdint.h>

struct indirect_stub {
	uint64_t address, resolver;
};

struct indirect_stubs {
	ARRAY(struct indirect_stub) all;
};

/* Those of an x86-64 or aarch64 file. The caller frees all.items. */
struct indirect_stubs indirect_stubs_find(Elf *elf);

#endif
