/* The names of functions, as the linker has them and as reports show them. */
#ifndef COMMON_SYMBOLS_DEMANGLE_H
#define COMMON_SYMBOLS_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SHOWN_NAME_BYTES = 1 << 20 };

/* Where the suffixes that compilers give to clones begin, or a symbol version does. */
size_t symbol_plain_bytes(const char *name);

/* Whether it names the seldom run part of a function, which is jumped to and not called. */
bool symbol_is_cold(const char *name);

/* A name as reports show it: demangled, and without the suffix of a compiler's clone. */
char *symbol_display_name(const char *symbol);

/* Whether a name is the kind that a function of a stripped module gets, such as "app+0x1040". */
bool symbol_name_is_address(const char *name, uint64_t address);

#endif
