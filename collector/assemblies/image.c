/* Reads the headers of a PE32 or PE32+ image, and copies parts of it by their addresses. */
#include "collector/assemblies/image.h"

#include <stdlib.h>
#include <string.h>

#include "common/program.h"
#include "libvsp/bytes.h"

enum {
	MAX_METADATA_BYTES = 256 << 20,
	MAX_EMBEDDED_BYTES = 256 << 20,
	MAX_CODEVIEW_BYTES = 8192,
	MAX_DEBUG_ENTRIES = 32,

	DOS_HEADER_BYTES = 64,
	FILE_HEADER_BYTES = 24, /* with the signature */
	SECTION_HEADER_BYTES = 40,
	MAGIC_PE32 = 0x10b,
	MAGIC_PE32_PLUS = 0x20b,
	DIRECTORY_BYTES = 8,
	DIRECTORY_DEBUG = 6,
	DIRECTORY_CLI = 14,

	DEBUG_ENTRY_BYTES = 28,
	DEBUG_CODEVIEW = 2,
	DEBUG_EMBEDDED_PDB = 17,
	CODEVIEW_PORTABLE = 0x504d, /* an entry's minor version */
	CODEVIEW_PATH_OFFSET = 24,

	FAT_HEADER_BYTES = 12,
	FAT_FORMAT = 3,
};

static uint32_t load32(const uint8_t *at)
{
	return (uint32_t)load_le(at, 4);
}

static struct pe_range load_range(const uint8_t *at)
{
	return (struct pe_range){ load32(at), load32(at + 4) };
}

static bool read_offset(const struct pe_image *image, uint64_t offset, void *bytes, size_t size)
{
	return image->source.read(image->source.context, offset, bytes, size);
}

static bool read_address(const struct pe_image *image, uint64_t address, void *bytes, size_t size)
{
	for (size_t i = 0; i < image->section_count; i++) {
		const struct pe_section *section = &image->sections[i];
		uint64_t into = address - section->range.address;

		if (into < section->range.size && size <= section->range.size - into)
			return read_offset(image,
					   image->source.is_mapped ? address :
								     section->file_offset + into,
					   bytes, size);
	}
	return false;
}

/* A zero follows the copy, so that a string at its end is terminated. */
static struct owned_bytes copy_range(const struct pe_image *image, struct pe_range range,
				     size_t limit_bytes)
{
	uint8_t last, *data;

	if (!range.size || range.size > limit_bytes ||
	    !read_address(image, (uint64_t)range.address + range.size - 1, &last, 1))
		return (struct owned_bytes){ 0 };
	data = must_calloc((size_t)range.size + 1, 1);
	if (read_address(image, range.address, data, range.size))
		return (struct owned_bytes){ data, range.size };
	free(data);
	return (struct owned_bytes){ 0 };
}

static bool read_sections(struct pe_image *image, uint64_t offset, size_t count)
{
	uint8_t headers[PE_MAX_SECTIONS][SECTION_HEADER_BYTES];

	if (count > PE_MAX_SECTIONS ||
	    !read_offset(image, offset, headers, count * sizeof(*headers)))
		return false;
	for (size_t i = 0; i < count; i++)
		image->sections[i] =
			(struct pe_section){ load_range(headers[i] + 12), load32(headers[i] + 20) };
	image->section_count = count;
	return true;
}

bool pe_init(struct pe_image *image, struct image_source source)
{
	uint8_t dos[DOS_HEADER_BYTES], header[FILE_HEADER_BYTES + 2], cli[16];
	uint8_t directories[DIRECTORY_CLI + 1][DIRECTORY_BYTES];
	uint64_t optional, optional_bytes, magic, first_directory;

	*image = (struct pe_image){ .source = source };
	if (!read_offset(image, 0, dos, sizeof(dos)) || memcmp(dos, "MZ", 2) != 0 ||
	    !read_offset(image, load32(dos + 60), header, sizeof(header)) ||
	    memcmp(header, "PE\0", 4) != 0)
		return false;
	optional = (uint64_t)load32(dos + 60) + FILE_HEADER_BYTES;
	optional_bytes = load_le(header + 20, 2);
	magic = load_le(header + FILE_HEADER_BYTES, 2);
	first_directory = magic == MAGIC_PE32 ? 96 : 112;
	if ((magic != MAGIC_PE32 && magic != MAGIC_PE32_PLUS) ||
	    optional_bytes < first_directory + sizeof(directories) ||
	    !read_offset(image, optional + first_directory, directories, sizeof(directories)) ||
	    !read_sections(image, optional + optional_bytes, load_le(header + 6, 2)) ||
	    !read_address(image, load32(directories[DIRECTORY_CLI]), cli, sizeof(cli)))
		return false;
	image->debug_directory = load_range(directories[DIRECTORY_DEBUG]);
	image->metadata = load_range(cli + 8);
	return true;
}

struct owned_bytes pe_copy_metadata(const struct pe_image *image)
{
	return copy_range(image, image->metadata, MAX_METADATA_BYTES);
}

uint32_t pe_locals_token(const struct pe_image *image, uint32_t address)
{
	uint8_t header[FAT_HEADER_BYTES];

	if (!read_address(image, address, header, sizeof(header)) || (header[0] & 3) != FAT_FORMAT)
		return 0;
	return load32(header + 8);
}

static void read_codeview(struct pdb_reference *reference, const struct pe_image *image,
			  struct pe_range range, const uint8_t *stamp)
{
	struct owned_bytes record = copy_range(image, range, MAX_CODEVIEW_BYTES);

	if (record.size >= CODEVIEW_PATH_OFFSET && memcmp(record.data, "RSDS", 4) == 0) {
		memcpy(reference->id, record.data + 4, ASSEMBLY_ID_BYTES);
		memcpy(reference->id + ASSEMBLY_ID_BYTES, stamp, PDB_ID_BYTES - ASSEMBLY_ID_BYTES);
		reference->path = must_strdup((const char *)record.data + CODEVIEW_PATH_OFFSET);
	}
	free(record.data);
}

void pdb_reference_init(struct pdb_reference *reference, const struct pe_image *image)
{
	uint8_t entries[MAX_DEBUG_ENTRIES][DEBUG_ENTRY_BYTES];
	size_t count = image->debug_directory.size / DEBUG_ENTRY_BYTES;

	*reference = (struct pdb_reference){ 0 };
	if (count > MAX_DEBUG_ENTRIES)
		count = MAX_DEBUG_ENTRIES;
	if (!read_address(image, image->debug_directory.address, entries, count * sizeof(*entries)))
		return;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *entry = entries[i];
		struct pe_range range = { load32(entry + 20), load32(entry + 16) };
		uint32_t type = load32(entry + 12);

		/* A ReadyToRun image has another CodeView entry, for its machine code. */
		if (type == DEBUG_CODEVIEW && load_le(entry + 10, 2) == CODEVIEW_PORTABLE &&
		    !reference->path)
			read_codeview(reference, image, range, entry + 4);
		if (type == DEBUG_EMBEDDED_PDB && !reference->is_embedded) {
			reference->is_embedded = true;
			reference->embedded = copy_range(image, range, MAX_EMBEDDED_BYTES);
		}
	}
}

void pdb_reference_release(struct pdb_reference *reference)
{
	free(reference->path);
	free(reference->embedded.data);
	*reference = (struct pdb_reference){ 0 };
}
