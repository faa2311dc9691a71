/* What the files that implement symbols.h share. Each fills in its own part at first use. */
#ifndef COMMON_SYMBOLS_SYMBOLS_STATE_H
#define COMMON_SYMBOLS_SYMBOLS_STATE_H

#include "common/array.h"
#include "common/symbols/dwarffile.h"
#include "common/symbols/symbols.h"

#include <elfutils/libdwfl.h>

struct relative {
	const struct symbol *symbol;
	size_t plain_bytes; /* of its name, before any suffix of a clone */
};

struct symbols {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* from link-time addresses to libdwfl's */

	/* symbols_table.c */
	ARRAY(struct symbol) functions, objects;
	uint64_t *reach; /* for each function, the highest end of it and of those before it */
	uint32_t units;	 /* how many source files the table names */
	bool have_functions;

	/* symbols_clones.c */
	ARRAY(struct relative) relatives; /* the functions, ordered by plain name */

	/* symbols_dwarf.c */
	struct dwarffile own, separate, shared;
	struct servers *servers;
	struct debuginfo *debuginfo;
	enum { UNITS_UNKNOWN, UNITS_NONE, UNITS_OWN, UNITS_SEPARATE } units_place;
	bool have_own_dwarf;
};

/* As it was given to symbols_open. */
const char *symbols_path(const struct symbols *symbols);
/* Returns a descriptor and sets *found, which the caller frees, or -1. */
int symbols_open_debug_file(struct symbols *symbols, char **found);

#endif
