/* The two kinds of file that give an assembly's source lines. Both borrow the file's bytes. */
#ifndef COLLECTOR_ASSEMBLIES_LINES_H
#define COLLECTOR_ASSEMBLIES_LINES_H

#include "collector/assemblies/image.h"
#include "collector/assemblies/metadata.h"

enum {
	LINES_MAX_FILE_BYTES = 512 << 20,
	LINES_MAX_PATH_BYTES = 4096,
	LINE_HIDDEN = 0xfeefee, /* marks code that belongs to no line */
};

enum lines_status {
	LINES_OK,
	LINES_DAMAGED,
	LINES_OF_ANOTHER_BUILD,
	LINES_WINDOWS_PDB,
	LINES_UNKNOWN_VERSION,
	LINES_TOO_LARGE,
	LINES_UNREADABLE,
};

/* portable_pdb.c. The caller frees the data, whatever the status. */
enum lines_status pdb_inflate(struct owned_bytes embedded, struct owned_bytes *file);
enum lines_status pdb_init(struct metadata *pdb, struct owned_bytes file,
			   const struct pdb_reference *reference);
/* A method's first line. The caller frees the path; NULL if there is none. */
char *pdb_source(const struct metadata *pdb, uint32_t method, uint64_t *line);

/* mdb.c */
struct mdb {
	struct cursor file, sources, methods;
	uint32_t line_base; /* negative, in two's complement */
	uint32_t line_range, opcode_base;
};

enum lines_status mdb_init(struct mdb *mdb, struct owned_bytes file, const uint8_t *module_id);
char *mdb_source(const struct mdb *mdb, uint32_t method, uint64_t *line);

#endif
