/* An index of the variables that DWARF gives a fixed address. Start from zeroes. */
#ifndef COMMON_SYMBOLS_STATICS_H
#define COMMON_SYMBOLS_STATICS_H

#include "common/array.h"
#include "common/map.h"

#include <elfutils/libdw.h>

struct statics {
	ARRAY(Dwarf_Die) variables;
	struct map numbers; /* from an address to its index in variables plus 1 */
};

void statics_add_unit(struct statics *statics, Dwarf_Die *unit);
void statics_release(struct statics *statics);

/* The variable that starts at address. False if there is none. */
bool statics_find(const struct statics *statics, uint64_t address, Dwarf_Die *variable);

#endif
