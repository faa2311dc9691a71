/*
 * Searches for debug files. libdwfl's own search may download at any time, which would hold up the
 * program that is being recorded.
 */
#include "common/symbols/debugfile.h"

#include "common/program.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fts.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DIRECTORY "/usr/lib/debug"

struct search {
	const struct debugfile_wanted *wanted;
	int fd;
	char *path;
};

static bool has_symbol_table(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			return true;
	return false;
}

/* The stripped module itself has the same id, and is of no use. */
static bool is_wanted(const struct debugfile_wanted *wanted, int fd)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	char hex[2 * MAX_BUILD_ID_BYTES + 1] = "";
	const void *id;
	ssize_t size = elf && elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	bool found;

	if (size > 0 && size <= MAX_BUILD_ID_BYTES)
		text_from_bytes(hex, id, (size_t)size);
	found = !strcmp(hex, wanted->id) && (wanted->is_shared || has_symbol_table(elf));
	elf_end(elf);
	return found;
}

/* Takes over path, which may be NULL. */
static void consider(struct search *search, char *path)
{
	int fd = search->path || !path ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat info;

	if (fd >= 0 && !fstat(fd, &info) && S_ISREG(info.st_mode) &&
	    is_wanted(search->wanted, fd)) {
		search->fd = fd;
		search->path = path;
		return;
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static void consider_by_id(struct search *search, const char *directory)
{
	const char *id = search->wanted->id;

	consider(search, must_format("%s/.build-id/%.2s/%s.debug", directory, id, id + 2));
}

int debugfile_find(const struct debugfile_wanted *wanted, char **path)
{
	struct search search = { wanted, -1 };
	const char *module = wanted->module, *base = path_base_name(module);
	char *name = wanted->link ? must_strdup(wanted->link) : must_format("%s.debug", base);
	int directory_bytes = (int)(base - module);

	consider_by_id(&search, SYSTEM_DIRECTORY);
	if (name[0] == '/')
		consider(&search, must_strdup(name));
	if (strcmp(name, base) != 0)
		consider(&search, must_format("%.*s%s", directory_bytes, module, name));
	consider(&search, must_format("%.*s.debug/%s", directory_bytes, module, name));
	consider(&search, must_format(SYSTEM_DIRECTORY "/%.*s%s", directory_bytes, module, name));
	consider(&search, servers_cached_path(wanted->id));
	free(name);
	*path = search.path;
	return search.fd;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int search_place(const struct debugfile_wanted *wanted, const char *place, char **path)
{
	struct search search = { wanted, -1 };
	const char *base = path_base_name(wanted->module);
	FTS *tree;

	consider_by_id(&search, place);
	consider(&search, must_format("%s/%s.debug", place, base));
	consider(&search, must_format("%s/%s", place, base));
	tree = search.path ? NULL :
			     fts_open((char *[]){ (char *)place, NULL },
				      FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, compare_entries);
	for (const FTSENT *entry; tree && !search.path && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F)
			consider(&search, must_strdup(entry->fts_path));
	if (tree)
		fts_close(tree);
	*path = search.path;
	return search.fd;
}

int debugfile_fetch(const struct debugfile_wanted *wanted, struct servers *servers, char **path)
{
	struct search search = { wanted, -1 };

	consider(&search, servers_fetch(servers, wanted->id));
	*path = search.path;
	return search.fd;
}

int debugfile_search(const struct debugfile_wanted *wanted, struct filter places, char **path)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < places.count; i++)
		fd = search_place(wanted, places.items[i], path);
	return fd;
}
