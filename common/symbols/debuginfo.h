/* An index of a module's DWARF: which unit, function and inlined calls hold an address. */
#ifndef COMMON_SYMBOLS_DEBUGINFO_H
#define COMMON_SYMBOLS_DEBUGINFO_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Entries that are nested more deeply are ignored. */
enum { DEBUGINFO_MAX_DEPTH = 256 };

struct debuginfo;

/* dwarf is borrowed, and may be NULL. Addresses are those of link time. */
struct debuginfo *debuginfo_new(Dwarf *dwarf);
void debuginfo_free(struct debuginfo *info);

/* False if no unit holds address. */
bool debuginfo_unit(const struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *unit);

/* The function whose own code holds address. False if there is none. */
bool debuginfo_function(struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *function);

/* The variable that starts at address. False if there is none. The first call reads every unit. */
bool debuginfo_variable(struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *variable);

/* The inlined calls that hold address, outermost first. Returns how many. */
size_t debuginfo_inlined(struct debuginfo *info, Dwarf_Addr address,
			 Dwarf_Die calls[DEBUGINFO_MAX_DEPTH]);

/* The called function's name as reports show it. Equal names are one pointer, which info owns. */
const char *debuginfo_name(struct debuginfo *info, Dwarf_Die *call);

#endif
