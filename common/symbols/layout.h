/* What a calling convention needs to know of a type: the scalars in it, and how it is copied. */
#ifndef COMMON_SYMBOLS_LAYOUT_H
#define COMMON_SYMBOLS_LAYOUT_H

#include "common/array.h"
#include "common/symbols/dies.h"

/* Beyond this offset, only the first element of an array is listed. */
enum { LAYOUT_LISTED_BYTES = 64 };

struct scalar {
	enum { SCALAR_INTEGER, SCALAR_BITS, SCALAR_FLOAT, SCALAR_VECTOR } kind;
	uint64_t offset, bytes; /* a complex number is two scalars */
	const char *type_name;
	bool is_repeat; /* it is in an array, and not in the first element */
};

struct layout {
	ARRAY(struct scalar) scalars;
	uint64_t bytes;
	uint64_t used_bytes; /* where the last field that the DWARF describes ends */
	uint64_t alignment;  /* if nothing in it is packed, which DWARF does not tell */
	bool is_record;
	bool is_by_reference; /* C++ passes its address. The other fields then mean nothing. */
	bool has_atomic;
	bool has_open_array; /* one with no length, or with length 0 */
};

/* False if the DWARF does not tell enough. Release the layout in either case. */
bool layout_init(struct layout *layout, Dwarf_Die *type);
void layout_release(struct layout *layout);

#endif
