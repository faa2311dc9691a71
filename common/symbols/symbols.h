/* An ELF file's functions and variables, by link-time address, and the way to its DWARF. */
#ifndef COMMON_SYMBOLS_SYMBOLS_H
#define COMMON_SYMBOLS_SYMBOLS_H

#include "common/symbols/demangle.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol {
	uint64_t address, size;
	const char *name; /* as the linker has it */
	uint32_t unit;	  /* which source file a local symbol is from; 0 for a global one */
	int rank;	  /* among the names of one address, the lowest is shown */
};

struct servers;
struct symbols;

/* Takes over fd. NULL if it is not an ELF file. */
struct symbols *symbols_open(int fd, const char *path);
void symbols_close(struct symbols *symbols);

struct Elf *symbols_elf(const struct symbols *symbols);

/* Read at first use, and never NULL. source.h has the questions that it answers. */
struct debuginfo *symbols_debuginfo(struct symbols *symbols);

/* Whether the file or its debug file has DWARF. This reads none of it. */
bool symbols_have_units(struct symbols *symbols);

/* Why some DWARF that has been asked for could not be read, or NULL. */
const char *symbols_problem(const struct symbols *symbols);

/* The DWARF in the file itself, or NULL. */
struct Dwarf *symbols_own_dwarf(struct symbols *symbols);

/* Let it fetch the file that dwz shares between modules. servers is borrowed. */
void symbols_use_servers(struct symbols *symbols, struct servers *servers);

/* Returns its length, 0 if there is none. */
size_t symbols_build_id(struct symbols *symbols, const uint8_t **id);

/* Whether the file leaves name for another to define. */
bool symbols_imports(struct symbols *symbols, const char *name);
/* Whether it defines name for others. */
bool symbols_exports(struct symbols *symbols, const char *name);

/* Every function, ordered by address and then by rank. */
const struct symbol *symbols_all(struct symbols *symbols, size_t *count);

/* The names of the function that starts at address, or NULL. */
const struct symbol *symbols_at(struct symbols *symbols, uint64_t address, size_t *count);

/*
 * The function whose code holds address (its best-ranked name), or NULL. A symbol of size 0 holds
 * nothing.
 */
const struct symbol *symbols_holding(struct symbols *symbols, uint64_t address);

/* The variable whose bytes hold address, or NULL. This looks at each one. */
const struct symbol *symbols_object(struct symbols *symbols, uint64_t address);

/*
 * The function that a compiler's clone or cold part was made from, or the first of its clones;
 * else itself.
 */
const struct symbol *symbols_origin(struct symbols *symbols, const struct symbol *symbol);

/* Where the function at address is written. The caller frees the path; NULL if it is unknown. */
char *symbols_source(struct symbols *symbols, uint64_t address, uint64_t *line);

#endif
