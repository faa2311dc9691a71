/* The sections of one ELF file, and its DWARF, whichever way that is compressed. */
#ifndef COMMON_SYMBOLS_DWARFFILE_H
#define COMMON_SYMBOLS_DWARFFILE_H

#include "common/array.h"

#include <elfutils/libdw.h>

/* Start from zeroes. */
struct dwarffile {
	Dwarf *dwarf;	     /* NULL if there is none */
	const char *problem; /* why a section could not be read, or NULL */
	Elf *own_elf;
	ARRAY(void *) inflated; /* sections, which the Elf points at */
};

/* Whether it has DWARF's units, and not only some tables. */
bool elf_has_units(Elf *elf);

bool elf_has_section(Elf *elf, const char *name);
/* What is loaded at a link-time address, or NULL. *size is set to how much of the file follows. */
const uint8_t *elf_code(Elf *elf, uint64_t address, size_t *size);

/* elf is borrowed. Its compressed sections are replaced, and are gone once file is released. */
void dwarffile_init(struct dwarffile *file, Elf *elf);
/* Takes over fd. */
void dwarffile_init_fd(struct dwarffile *file, int fd);
void dwarffile_release(struct dwarffile *file);

#endif
