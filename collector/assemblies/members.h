/*
 * An index of an assembly's types and methods, for what its tables answer only by a search.
 * Types and methods are their rows. Row 0 stands for none, and has an entry of zeroes; every row
 * that the index holds exists.
 */
#ifndef COLLECTOR_ASSEMBLIES_MEMBERS_H
#define COLLECTOR_ASSEMBLIES_MEMBERS_H

#include "collector/assemblies/generated.h"
#include "collector/assemblies/image.h"
#include "collector/assemblies/metadata.h"
#include "common/map.h"

/* The nesting of types is followed no further. A damaged file's may be a loop. */
enum { MEMBERS_MAX_NESTING = 32, MEMBERS_MAX_GENERICS = 64 };

/* Rows of generic parameters. A nested type's begin with those of its outer type. */
struct generics {
	uint32_t first, count;
};

struct member_type {
	uint32_t outer;
	struct generics generics;
	uint32_t creator; /* a state machine's starter, or the method that makes a closure of mcs's
			   */
	bool is_async;
};

struct member_method {
	uint32_t type;
	struct generics generics;
	uint32_t body; /* a starter's MoveNext */
	bool is_overloaded;
};

struct members {
	const struct metadata *metadata;
	struct member_type *types;
	struct member_method *methods;
	struct map named_methods, nested, fields; /* what the members_find functions look in */
};

void members_init(struct members *members, const struct metadata *metadata);
void members_release(struct members *members);

const char *members_type_name(const struct members *members, uint32_t type);
const char *members_method_name(const struct members *members, uint32_t method);

/* These take '.', '-' and '_' for one letter, since generated names have one for another. */
uint32_t members_find_method(const struct members *members, uint32_t type, struct spelling name,
			     uint32_t generic_count);
uint32_t members_find_nested(const struct members *members, uint32_t outer, struct spelling name);
/* Knows only the fields of types in which mcs has put a lambda. */
uint32_t members_find_field(const struct members *members, uint32_t type, struct spelling name);

/* creators.c. Fills in creator, is_async and body. */
void members_find_creators(struct members *members, const struct pe_image *image);

#endif
