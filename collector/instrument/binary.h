/* An ELF file's contents by link-time address, and what its unwind tables say. */
#ifndef COLLECTOR_INSTRUMENT_BINARY_H
#define COLLECTOR_INSTRUMENT_BINARY_H

#include "collector/instrument/arch/arch.h"
#include "common/array.h"
#include "common/map.h"
#include "common/symbols/symbols.h"

#include <gelf.h>

struct section {
	uint64_t address, size;
	const uint8_t *bytes;
	bool is_code, is_stubs; /* stubs: the procedure linkage table */
};

/* From address on, the caller's stack pointer is this register plus offset. */
struct cfa_row {
	uint64_t address;
	int64_t offset;
	int reg; /* by DWARF's numbers, or REGISTER_NONE */
};

/* The stack is as a call leaves it. */
static inline bool cfa_is_at_call(const struct cfa_row *row)
{
	return row->reg == arch.stack_register && row->offset == arch.call_bytes;
}

/* The code that one entry of .eh_frame describes. */
struct unwind_range {
	uint64_t address, size;
	size_t first_row, rows;
	bool begins_as_call; /* only a return address is on the stack at its start */
	bool is_outermost;   /* somewhere it says that it has no caller */
};

struct binary {
	Elf *elf;
	ARRAY(struct section) sections;	   /* those that are loaded */
	ARRAY(struct unwind_range) ranges; /* by address */
	ARRAY(struct cfa_row) rows;
	ARRAY(const char *) imports;
	struct map import_at;	   /* from a slot's address to an index plus 1 */
	ARRAY(uint64_t) relocated; /* the addresses that relocations store */
	uint64_t code_start, code_end, entry;
	bool is_fixed; /* not position-independent */
};

/* Returns NULL, or why the file cannot have binary probes. Release it either way. */
const char *binary_init(struct binary *binary, struct symbols *symbols);
/* The same for a module that gets no probes: it reads no symbols. */
const char *binary_read(struct binary *binary, Elf *elf);
void binary_release(struct binary *binary);

/* Call visit once for each exported function that has a name which is wanted. */
void binary_each_export(const struct binary *binary, bool (*is_wanted)(const char *name),
			void (*visit)(void *context, const char *name, uint64_t address),
			void *context);

bool binary_holds_runtime(Elf *elf);

/* Of everything that is loaded and that decides where a probe is safe. */
uint32_t binary_checksum(const struct binary *binary);

const struct section *binary_section(const struct binary *binary, uint64_t address);

/* Returns the bytes of the instruction at address, or NULL if there is none. */
const uint8_t *binary_decode(const struct binary *binary, uint64_t address,
			     struct instruction *instruction);

/* The same for a routine's instructions in order, as arch_decode_next has them. */
const uint8_t *binary_decode_next(const struct binary *binary, struct trail *trail,
				  uint64_t address, struct instruction *instruction);

/* The name of the function whose address the loader puts in a slot, or NULL. */
const char *binary_import(const struct binary *binary, uint64_t slot);

/* unwind.c. The range that holds address, or NULL. */
const struct unwind_range *unwind_find(const struct binary *binary, uint64_t address);

/* unwind.c. Add the ranges and rows of the section that is at address. */
void unwind_read(struct binary *binary, Elf_Data *eh_frame, uint64_t address);

/* One of the refusals. */
#define WALKS_STACKS "it is part of OCaml, V8, Java or .NET, whose runtimes read return addresses"

#endif
