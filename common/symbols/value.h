/* What kind of value a parameter or a result is. signature.h has the function that shows one. */
#ifndef COMMON_SYMBOLS_VALUE_H
#define COMMON_SYMBOLS_VALUE_H

#include "common/symbols/dies.h"
#include "common/symbols/signature.h"

/* From the type of a parameter or a function. The value has no name and no place yet. */
void value_init(struct value *value, Dwarf_Die *die);
void value_release(struct value *value);

#endif
