/* The PE container of an assembly: where its metadata, debug directory and method headers are. */
#ifndef COLLECTOR_ASSEMBLIES_IMAGE_H
#define COLLECTOR_ASSEMBLIES_IMAGE_H

#include "collector/assemblies/assembly.h"

enum { PE_MAX_SECTIONS = 96, PDB_ID_BYTES = 20 };

/* Its holder owns the data, which is NULL if there is none. */
struct owned_bytes {
	uint8_t *data;
	size_t size;
};

struct pe_range {
	uint32_t address, size;
};

struct pe_section {
	struct pe_range range; /* the part that the file holds */
	uint32_t file_offset;
};

/* Good for as long as its source is, and needs no release. */
struct pe_image {
	struct image_source source;
	struct pe_range metadata, debug_directory;
	size_t section_count;
	struct pe_section sections[PE_MAX_SECTIONS];
};

/* What the debug directory says of the image's portable PDB. */
struct pdb_reference {
	char *path; /* where the compiler wrote it; NULL if it wrote none */
	uint8_t id[PDB_ID_BYTES];
	bool is_embedded;
	struct owned_bytes embedded; /* still compressed */
};

/* False unless it is a PE image with a CLI header. */
bool pe_init(struct pe_image *image, struct image_source source);

struct owned_bytes pe_copy_metadata(const struct pe_image *image);

/* The token of the signature of the locals of the method whose IL is at address, or 0. */
uint32_t pe_locals_token(const struct pe_image *image, uint32_t address);

void pdb_reference_init(struct pdb_reference *reference, const struct pe_image *image);
void pdb_reference_release(struct pdb_reference *reference);

#endif
