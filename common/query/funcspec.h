/*
 * FuncSpec, the pattern that chooses functions: [module!][namespace::][class::]function.
 * A star stands for one or more characters, and a backslash makes the next one literal.
 * funcspec_set.h matches them.
 */
#ifndef COMMON_QUERY_FUNCSPEC_H
#define COMMON_QUERY_FUNCSPEC_H

#include "common/array.h"
#include "common/query/function_name.h"

struct funcspec {
	char *text;   /* as it was written */
	char *module; /* NULL for any */
	char *function;
};

struct funcspecs {
	ARRAY(struct funcspec) all;
};

/* Parse one spec of size bytes. Returns NULL, or what is wrong with it. */
const char *funcspec_init(struct funcspec *spec, const char *text, size_t size);
void funcspec_release(struct funcspec *spec);
void funcspecs_release(struct funcspecs *specs);

/* A spec that matches a name as reports show it, and can stand inside single quotes. The caller
 * frees it. */
char *funcspec_for_name(const char *name);
/* The narrowest one: with its module, which may be empty, and its template arguments. */
char *funcspec_for_function(const char *module, const char *name);

#endif
