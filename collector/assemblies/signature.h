/* The types in signatures (ECMA-335, partition II, 23.2), in C#'s words and without namespaces. */
#ifndef COLLECTOR_ASSEMBLIES_SIGNATURE_H
#define COLLECTOR_ASSEMBLIES_SIGNATURE_H

#include "collector/assemblies/members.h"

/* A signature is read no further than this many types, counting those inside others. */
enum { SIGNATURE_MAX_TYPES = 256 };

/* As "int, ref List<T>[]", for the caller to free. What cannot be read is a question mark. */
char *signature_parameters(const struct members *members, uint32_t method);

/* The assembly's own types that a signature of locals has. Returns how many. */
size_t signature_local_types(const struct members *members, uint32_t signature,
			     uint32_t types[SIGNATURE_MAX_TYPES]);

/* C#'s keyword for a type of the namespace System, or else the name itself. */
struct spelling signature_keyword(struct spelling name);

#endif
