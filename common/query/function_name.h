/*
 * The pieces of a function's name as reports show it, such as "ns::Box<int>::get(int) const",
 * C#'s "App.Box<T>.Get" or Rust's "<app::Shelf<u64> as core::iter::Iterator>::next". The caller
 * frees each text.
 */
#ifndef COMMON_QUERY_FUNCTION_NAME_H
#define COMMON_QUERY_FUNCTION_NAME_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Where the suffix begins that a compiler gives to a version or a part of a function, as in
 * "total.avx2" and "next(int) [clone .resume]". Without one, the name's length.
 */
size_t function_name_suffix(const char *name);

/* Whether it names a coroutine's body or a parallel region, whose runs are not calls. */
bool function_name_is_part(const char *name);

/* Whether the word "operator" ends just before name[at]. */
bool function_name_follows_operator(const char *name, size_t at);

/* The length of a name without its parameters and its suffix. */
size_t function_name_bytes(const char *name);

/* The end of the template arguments or ABI tag that begin at name[at], or 0 if none do. */
size_t function_name_group_end(const char *name, size_t size, size_t at);

/* Both keep the suffix. The bare name also lacks its template arguments. */
char *function_name_without_parameters(const char *name);
char *function_name_bare(const char *name);

/* Whether a scope is in angle brackets, as that of a Rust method is. */
bool function_name_is_qualified(const char *name);
/* Such a name by its type alone: "<app::Shelf as Iterator>::next" gives "app::Shelf::next". */
char *function_name_by_type(const char *name);
/* Such a name without the paths in its brackets: "<Shelf as Iterator>::next". */
char *function_name_without_paths(const char *name);

/* "App.Box.Get(int)" gives "App::Box::Get". NULL unless its scopes are parted by dots. */
char *function_name_with_colons(const char *name);

/* What follows the first scope of a bare name that is not qualified, or NULL if it has no scope. */
const char *function_name_after_scope(const char *name);

#endif
