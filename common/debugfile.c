/* libdwfl's own search may download, which is slow and tells a server what is being run. */
#include "common/debugfile.h"

#include "common/program.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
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

static bool has_wanted_id(const struct debugfile_wanted *wanted, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const void *id;
	bool same = elf && dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)wanted->id_bytes &&
		    !memcmp(id, wanted->id, wanted->id_bytes);

	elf_end(elf);
	return same;
}

/* Takes over path. */
static void consider(struct search *search, char *path)
{
	int fd = search->path ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat info;

	if (fd >= 0 && !fstat(fd, &info) && S_ISREG(info.st_mode) &&
	    has_wanted_id(search->wanted, fd)) {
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
	char *hex = must_calloc(2 * search->wanted->id_bytes + 1, 1);

	for (size_t i = 0; i < search->wanted->id_bytes; i++)
		sprintf(hex + 2 * i, "%02x", search->wanted->id[i]);
	consider(search, must_format("%s/.build-id/%.2s/%s.debug", directory, hex, hex + 2));
	free(hex);
}

int debugfile_find(const struct debugfile_wanted *wanted, char **path)
{
	struct search search = { wanted, -1 };
	const char *module = wanted->module, *base = path_base_name(module);
	char *name = wanted->link ? must_strdup(wanted->link) : must_format("%s.debug", base);
	int directory_bytes = (int)(base - module);

	consider_by_id(&search, SYSTEM_DIRECTORY);
	if (strcmp(name, base) != 0)
		consider(&search, must_format("%.*s%s", directory_bytes, module, name));
	consider(&search, must_format("%.*s.debug/%s", directory_bytes, module, name));
	consider(&search, must_format(SYSTEM_DIRECTORY "/%.*s%s", directory_bytes, module, name));
	free(name);
	*path = search.path;
	return search.fd;
}
