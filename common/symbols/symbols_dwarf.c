/*
 * Opens a module's DWARF: in the file itself or in its debug file, and in the file that dwz shares
 * between modules.
 */
#include "common/symbols/debugfile.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/symbols_state.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>

struct Dwarf *symbols_own_dwarf(struct symbols *symbols)
{
	if (!symbols->have_own_dwarf)
		dwarffile_init(&symbols->own, symbols->elf);
	symbols->have_own_dwarf = true;
	return symbols->own.dwarf;
}

bool symbols_have_units(struct symbols *symbols)
{
	char *found = NULL;
	Elf *elf;
	int fd;

	if (!symbols->units_place && elf_has_units(symbols->elf))
		symbols->units_place = UNITS_OWN;
	if (symbols->units_place)
		return symbols->units_place != UNITS_NONE;
	fd = symbols_open_debug_file(symbols, &found);
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	symbols->units_place = elf && elf_has_units(elf) ? UNITS_SEPARATE : UNITS_NONE;
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	free(found);
	return symbols->units_place != UNITS_NONE;
}

/* libdw would find dwz's file too, but could not decompress or fetch it. */
static void add_shared_dwarf(struct symbols *symbols, Dwarf *dwarf, const char *path)
{
	char hex[2 * MAX_BUILD_ID_BYTES + 1], *found = NULL;
	struct debugfile_wanted wanted = { hex, path, .is_shared = true };
	const void *id;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &wanted.link, &id) : 0;
	int fd;

	if (size <= 0 || size > MAX_BUILD_ID_BYTES)
		return;
	text_from_bytes(hex, id, (size_t)size);
	fd = debugfile_find(&wanted, &found);
	if (fd < 0 && symbols->servers)
		fd = debugfile_fetch(&wanted, symbols->servers, &found);
	if (fd >= 0)
		dwarffile_init_fd(&symbols->shared, fd);
	if (symbols->shared.dwarf)
		dwarf_setalt(dwarf, symbols->shared.dwarf);
	free(found);
}

struct debuginfo *symbols_debuginfo(struct symbols *symbols)
{
	char *found = NULL;
	Dwarf *dwarf = NULL;
	int fd;

	if (symbols->debuginfo)
		return symbols->debuginfo;
	if (symbols_have_units(symbols) && symbols->units_place == UNITS_OWN) {
		dwarf = symbols_own_dwarf(symbols);
	} else if (symbols->units_place == UNITS_SEPARATE) {
		fd = symbols_open_debug_file(symbols, &found);
		if (fd >= 0)
			dwarffile_init_fd(&symbols->separate, fd);
		dwarf = symbols->separate.dwarf;
	}
	add_shared_dwarf(symbols, dwarf, found ? found : symbols_path(symbols));
	free(found);
	symbols->debuginfo = debuginfo_new(dwarf);
	return symbols->debuginfo;
}

const char *symbols_problem(const struct symbols *symbols)
{
	if (symbols->own.problem)
		return symbols->own.problem;
	return symbols->separate.problem ? symbols->separate.problem : symbols->shared.problem;
}

void symbols_use_servers(struct symbols *symbols, struct servers *servers)
{
	symbols->servers = servers;
}
