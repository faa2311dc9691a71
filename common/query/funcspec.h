/*
 * FuncSpec, the pattern that chooses functions: [module!][namespace::][class::]function.
 * A star stands for one or more characters, and a backslash makes the next one literal.
 */
#ifndef COMMON_QUERY_FUNCSPEC_H
#define COMMON_QUERY_FUNCSPEC_H

#include <stdbool.h>
#include <stddef.h>

struct funcspec {
	char *text;   /* as it was written */
	char *module; /* NULL for any */
	char *function;
};

/* Parse one spec of size bytes. Returns NULL, or what is wrong with it. */
const char *funcspec_init(struct funcspec *spec, const char *text, size_t size);
void funcspec_release(struct funcspec *spec);

/* A module answers to its path, its file name, and that name up to any of its dots. */
bool funcspec_matches_module(const struct funcspec *spec, const char *path);

/* name is as reports show it, such as "MyNS::Fib(int) const". */
bool funcspec_matches_function(const struct funcspec *spec, const char *name);

/* The length of such a name without its parameters. */
size_t function_name_bytes(const char *name);

/* The end of the template arguments or ABI tag that begin at name[at], or 0 if none do. */
size_t function_name_group_end(const char *name, size_t size, size_t at);

/* Such a name without its parameters and template arguments. The caller frees it. */
char *function_name_bare(const char *name);

/* A spec that matches such a name, and can stand inside single quotes. The caller frees it. */
char *funcspec_for_name(const char *name);
/* The narrowest one: with its module, which may be empty, and its template arguments. */
char *funcspec_for_function(const char *module, const char *name);

#endif
