/*
 * Opens an ELF file with libdwfl, and finds its debug file for it. Nothing more is read until it is
 * asked for, since most modules of a process never have a call recorded.
 */
#include "common/symbols/symbols.h"

#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/symbols_state.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **found)
{
	char hex[2 * MAX_BUILD_ID_BYTES + 1];
	const uint8_t *id;
	GElf_Addr address;
	GElf_Word own_crc;
	const char *own_link =
		dwelf_elf_gnu_debuglink(dwfl_module_getelf(module, &address), &own_crc);
	int size = dwfl_module_build_id(module, &id, &address);

	/* This asks for the file that dwz shares between modules, which has no symbols. */
	if (link && (!own_link || strcmp(link, own_link) != 0))
		return -1;
	if (size <= 0)
		return dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc,
						    found);
	if (size > MAX_BUILD_ID_BYTES)
		return -1;
	text_from_bytes(hex, id, (size_t)size);
	return debugfile_find(&(struct debugfile_wanted){ hex, name, link }, found);
}

/* The whole file is mapped, so its descriptor can go: a program may have thousands of modules. */
static Elf *map_module(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	GElf_Ehdr header;

	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN) || elf_cntl(elf, ELF_C_FDREAD)) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static int hand_over_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 char **path, Elf **elf)
{
	(void)module;
	(void)base;
	*path = must_strdup(name);
	*elf = *data;
	*data = NULL;
	return -1;
}

struct symbols *symbols_open(int fd, const char *path)
{
	static const Dwfl_Callbacks callbacks = { hand_over_elf, find_debug_file };
	struct symbols *symbols = must_calloc(1, sizeof(*symbols));
	Elf *elf;
	void **data;

	symbols->session = must(dwfl_begin(&callbacks));
	elf = map_module(fd);
	if (elf) {
		symbols->module = must(dwfl_report_module(symbols->session, path, 0, UINT64_MAX));
		dwfl_report_end(symbols->session, NULL, NULL);
		dwfl_module_info(symbols->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
		*data = elf;
		symbols->elf = dwfl_module_getelf(symbols->module, &symbols->bias);
	}
	if (symbols->elf)
		return symbols;
	symbols_close(symbols);
	return NULL;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	debuginfo_free(symbols->debuginfo);
	dwarffile_release(&symbols->own);
	dwarffile_release(&symbols->separate);
	dwarffile_release(&symbols->shared);
	dwfl_end(symbols->session);
	free(symbols->functions.items);
	free(symbols->objects.items);
	free(symbols->reach);
	free(symbols->relatives.items);
	free(symbols);
}

struct Elf *symbols_elf(const struct symbols *symbols)
{
	return symbols->elf;
}

size_t symbols_build_id(struct symbols *symbols, const uint8_t **id)
{
	GElf_Addr address;
	int size = dwfl_module_build_id(symbols->module, id, &address);

	return size > 0 ? (size_t)size : 0;
}

const char *symbols_path(const struct symbols *symbols)
{
	return dwfl_module_info(symbols->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

int symbols_open_debug_file(struct symbols *symbols, char **found)
{
	GElf_Word crc = 0;
	const char *link = dwelf_elf_gnu_debuglink(symbols->elf, &crc);
	const char *path = symbols_path(symbols);

	*found = NULL;
	return find_debug_file(symbols->module, NULL, path, 0, path, link, crc, found);
}
