/*
 * Opens DWARF with libdw, which knows zstd only from elfutils 0.189 on, and only if it was built
 * so. It passes over a section that it cannot decompress, and says nothing.
 */
#include "common/symbols/dwarffile.h"

#include "common/program.h"
#include "common/text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which elf.h has from glibc 2.37 on */
	/* A section may claim to be this large, or this many times its size in the file. */
	ALLOWED_BYTES = 256 << 20,
	ALLOWED_RATIO = 1024,
};

/* NULL if the section has no contents. */
static const char *name_of(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	return gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS ?
		       elf_strptr(elf, names, header->sh_name) :
		       NULL;
}

bool elf_has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own = name_of(elf, section, &header);

		if (own && !strcmp(own, name))
			return true;
	}
	return false;
}

bool elf_has_units(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = name_of(elf, section, &header);

		if (name && (!strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info")))
			return true;
	}
	return false;
}

/* Returns NULL, or what is wrong. */
static const char *inflate_zstd(struct dwarffile *file, Elf *elf, Elf_Scn *section,
				GElf_Shdr *header, size_t size)
{
	size_t head_bytes = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
	void *bytes;

	if (!raw || !data || data->d_size < head_bytes ||
	    (size > ALLOWED_BYTES && size / ALLOWED_RATIO > data->d_size))
		return "a section that zstd compressed is damaged";
	bytes = malloc(size + 1);
	if (!bytes)
		return "there is no memory to decompress it in";
	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	if (ZSTD_decompress(bytes, size, (const char *)data->d_buf + head_bytes,
			    data->d_size - head_bytes) != size ||
	    !gelf_update_shdr(section, header)) {
		free(bytes);
		return "a section that zstd compressed is damaged";
	}
	array_push(file->inflated, bytes);
	/* An older libdw reads the converted data, and a newer one the raw. */
	data->d_buf = raw->d_buf = bytes;
	data->d_size = raw->d_size = size;
	data->d_type = raw->d_type = ELF_T_BYTE;
	return NULL;
}

static const char *inflate(struct dwarffile *file, Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	GElf_Chdr compression;

	if (!gelf_getchdr(section, &compression))
		return "a compressed section is damaged";
	if (compression.ch_type == COMPRESSION_ZSTD)
		return inflate_zstd(file, elf, section, header, compression.ch_size);
	if (compression.ch_type != ELFCOMPRESS_ZLIB)
		return "it is compressed with neither zlib nor zstd";
	return elf_compress(section, 0, 0) < 0 ? "a section that zlib compressed is damaged" : NULL;
}

void dwarffile_init(struct dwarffile *file, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = name_of(elf, section, &header), *problem = NULL;

		if (name && text_begins(name, ".debug_") && header.sh_flags & SHF_COMPRESSED)
			problem = inflate(file, elf, section, &header);
		if (problem)
			file->problem = problem;
	}
	file->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

void dwarffile_init_fd(struct dwarffile *file, int fd)
{
	file->own_elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (file->own_elf) {
		dwarffile_init(file, file->own_elf);
		elf_cntl(file->own_elf, ELF_C_FDREAD);
	}
	close(fd);
}

void dwarffile_release(struct dwarffile *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->own_elf);
	array_each(bytes, file->inflated)
		free(*bytes);
	free(file->inflated.items);
}

const uint8_t *elf_code(Elf *elf, uint64_t address, size_t *size)
{
	size_t file_bytes;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_bytes);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    offset < file_bytes) {
			*size = file_bytes - offset;
			return file + offset;
		}
	}
	return NULL;
}
