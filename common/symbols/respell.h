/*
 * Spells a mangled C++ name again in the grammar from before C++20, for a libiberty that knows no
 * other. Constraints, declarations of template parameters and return types are left out, since
 * reports show none of them.
 */
#ifndef COMMON_SYMBOLS_RESPELL_H
#define COMMON_SYMBOLS_RESPELL_H

#include <stddef.h>

enum respelling {
	/* gcc takes the scope in an expression such as T::a::b for a type, and clang does not. */
	RESPELL_AS_GCC = 1,
	/* Each expression becomes "...". */
	RESPELL_NO_EXPRESSIONS = 2,
	RESPELLINGS = 4,
};

/*
 * name begins with _Z, and how is a sum of those flags. Sets *used_bytes to where its suffix
 * begins. NULL if it is malformed or too long; else the caller frees the result.
 */
char *mangled_respell(const char *name, unsigned how, size_t *used_bytes);

#endif
