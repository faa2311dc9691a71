/* Gives the functions of stripped modules their names and lines, from files with the same build id.
 */
#ifndef TOOL_NAMES_H
#define TOOL_NAMES_H

#include "common/array.h"
#include "common/map.h"
#include "common/query/cut.h"
#include "libvsp/vsp.h"

struct named_module {
	char *path, *build_id;
	struct symbols *symbols;
	bool was_sought;
};

/* Start from zeroes, but for places. */
struct namer {
	struct filter places; /* files and directories */
	struct map module_of_id;
	ARRAY(struct named_module) modules;
	char *name, *file; /* of the latest record */
	uint64_t named, unnamed;
};

/* To be called with each record in turn; context is a namer. */
void namer_amend(void *context, struct vsp_record *record);
void namer_release(struct namer *namer);

#endif
