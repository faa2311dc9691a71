/* What an ELF file's debug information says of a link-time address: lines and inlined functions. */
#ifndef COMMON_SYMBOLS_SOURCE_H
#define COMMON_SYMBOLS_SOURCE_H

#include "common/symbols/symbols.h"

/*
 * The functions that are inlined at address, outermost first. Returns how many, up to most. Names
 * are as reports show them (demangled linkage name, or else qualified by namespaces and classes),
 * and live as long as symbols; one function always gives the same pointer. Reads no line table.
 */
size_t symbols_inlined(struct symbols *symbols, uint64_t address, const char **names, size_t most);

struct source_place {
	char *file;
	uint64_t line;
	const char *inlined;
	char *own_file;
	uint64_t own_line;
};

/*
 * The line at any address. If it is in inlined code, inlined is the innermost such function, and
 * own_file and own_line are where the function's own text calls the outermost; else those are NULL
 * and 0. False if unknown, as for code that the compiler gave to no line; *place is then empty.
 */
bool symbols_place(struct symbols *symbols, uint64_t address, struct source_place *place);
void source_place_release(struct source_place *place);

#endif
