/* Small questions about DWARF entries and types. Each takes bounded time, whatever the file says.
 */
#ifndef COMMON_SYMBOLS_DIES_H
#define COMMON_SYMBOLS_DIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_TYPE_LINKS = 64, MAX_DIMENSIONS = 16 };

/* A larger size or offset is taken for damage, so that sums of them cannot wrap. */
#define MAX_TYPE_BYTES (UINT64_C(1) << 48)

/* The result's addr is NULL if there is none. */
Dwarf_Die die_first_child(Dwarf_Die *parent);
Dwarf_Die die_next(Dwarf_Die *die);

static inline void die_advance(Dwarf_Die *die)
{
	*die = die_next(die);
}

/* These three look in abstract origins and specifications too. */
bool die_flag(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
/* type may be die. False for void. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);

/* Never NULL. */
const char *die_name(Dwarf_Die *die);

/* The entry of which die is an out-of-line copy or a clone, or else die. */
Dwarf_Die die_origin(Dwarf_Die *die);

/* Take off one typedef or qualifier, or go to the definition in a type unit. False if neither. */
bool type_unwrap(Dwarf_Die *type);
/* Take off all of them. */
void type_peel(Dwarf_Die *type);
/* The peeled type of die. */
bool die_peeled_type(Dwarf_Die *die, Dwarf_Die *type);

/* For a peeled type: whether it is a typedef of void, or a qualified void. */
bool type_is_void(Dwarf_Die *type);

/* A structure, class or union. */
bool type_is_record(Dwarf_Die *type);

/* False if the size is unknown, as for a type that is only declared. */
bool type_bytes(Dwarf_Die *type, uint64_t *bytes);

/* Outermost first, with 0 for an unknown length. Returns how many, or 0 if there are too many. */
size_t array_lengths(Dwarf_Die *array, uint64_t lengths[MAX_DIMENSIONS]);

/* Whether a record's child takes room in each object: a base, or a member that is not static. */
bool die_is_field(Dwarf_Die *child);
/* The byte in which a field starts. False if that varies, as for a virtual base. */
bool field_offset(Dwarf_Die *field, uint64_t *offset);

#endif
