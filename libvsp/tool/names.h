/* vsptool pack: puts the names and lines of stripped modules' functions into their records. */
#ifndef TOOL_NAMES_H
#define TOOL_NAMES_H

#include "common/array.h"
#include "common/map.h"
#include "common/symbols/search.h"
#include "libvsp/vsp.h"

struct named_module {
	char *path, *build_id;
};

/* Start from zeroes, but for the search's places. */
struct namer {
	struct symbol_search search;
	struct map module_of_id;
	ARRAY(struct named_module) modules;
	struct found_function found; /* whose texts the latest record borrows */
	uint64_t function;	     /* the id of the one that was found */
	size_t aliases_added;	     /* of that one */
	uint64_t named, unnamed;
};

/* To be called with each record in turn; context is a namer. */
void namer_amend(void *context, struct vsp_record *record);
/* For its add: the aliases of the function that has just been named. */
bool namer_add_alias(void *context, struct vsp_record *record);
void namer_release(struct namer *namer);

#endif
