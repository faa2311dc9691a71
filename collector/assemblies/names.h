/* What a method is called in a profile, and what part it plays in the code that the user wrote. */
#ifndef COLLECTOR_ASSEMBLIES_NAMES_H
#define COLLECTOR_ASSEMBLIES_NAMES_H

#include "collector/assemblies/members.h"

/* The method's row must exist. The caller frees the name. */
struct method members_describe(const struct members *members, uint32_t method);

#endif
