/* A library's global functions by name, and the names by which programs call them. */
#ifndef COLLECTOR_MONITOR_CATALOG_EXPORTS_H
#define COLLECTOR_MONITOR_CATALOG_EXPORTS_H

#include "collector/selection/names.h"
#include "common/pool.h"

/* Start from zeroes. */
struct exports {
	struct pool names;			  /* filled at the first look-up */
	ARRAY(const struct symbol *) definitions; /* by a name's number less 1 */
	struct map called;			  /* the symbols that library calls reach */
};

void exports_release(struct exports *exports);

/* NULL if the library does not define it. symbols may be NULL. */
const struct symbol *exports_find(struct exports *exports, struct symbols *symbols,
				  const char *name);

void exports_note_called(struct exports *exports, const struct symbol *symbol);

/*
 * Leave a function that library calls reach only the names that they use. Its others are the
 * library's own business, and where it is chosen at load time they are those of its resolver.
 */
void exports_rename(const struct exports *exports, struct symbols *symbols, uint64_t address,
		    struct names *names);

#endif
