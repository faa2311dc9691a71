/* The names of one function as reports show them: its own first, then its aliases. */
#ifndef COLLECTOR_SELECTION_NAMES_H
#define COLLECTOR_SELECTION_NAMES_H

#include "common/array.h"
#include "common/symbols/symbols.h"

struct names {
	ARRAY(char *) shown;	     /* never empty */
	const struct symbol *symbol; /* NULL if the function is named by its address */
};

/* symbols may be NULL. */
void names_init(struct names *names, struct symbols *symbols, const char *path, uint64_t address);
void names_release(struct names *names);

#endif
