/* Whether C++ may copy a class as bytes to pass it. clang's DWARF says so, and gcc's does not. */
#ifndef COMMON_SYMBOLS_COPYING_H
#define COMMON_SYMBOLS_COPYING_H

#include "common/symbols/dies.h"

enum copying { COPIED_AS_BYTES, COPIED_BY_CODE, COPIED_SOMEHOW };

/*
 * By the record's own declarations: the caller asks about its bases and members. Each entry that is
 * read adds to *steps, and beyond max_steps the answer is COPIED_SOMEHOW.
 */
enum copying record_copying(Dwarf_Die *record, size_t *steps, size_t max_steps);

#endif
