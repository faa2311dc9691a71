/* Reads a process's mappings from /proc. */
#include "collector/monitor/os/mappings.h"

#include "collector/monitor/os/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOR_READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK };

static char *link_to(uint32_t tid, uint64_t start, uint64_t size)
{
	return must_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, start, start + size);
}

int mappings_open_path(uint32_t tid, const char *path)
{
	char *inside = must_format("/proc/%u/%s/%s", tid, *path == '/' ? "root" : "cwd", path);
	struct stat info;
	const char *place = !stat(inside, &info)	       ? inside :
			    *path == '/' && !stat(path, &info) ? path :
								 NULL;
	int fd = place && S_ISREG(info.st_mode) ? open(place, FOR_READING) : -1;

	free(inside);
	return fd;
}

int mappings_open(uint32_t tid, uint64_t start, uint64_t size, char *path)
{
	bool deleted = procfs_strip_deleted(path);
	char *executable = procfs_executable(tid);
	char *places[] = {
		executable && !strcmp(executable, path) ? must_format("/proc/%u/exe", tid) : NULL,
		link_to(tid, start, size),
		deleted ? NULL : must_format("/proc/%u/root%s", tid, path),
		deleted ? NULL : must_strdup(path),
	};
	int fd = -1;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		if (fd < 0 && places[i])
			fd = open(places[i], FOR_READING);
		free(places[i]);
	}
	free(executable);
	return fd;
}

void mappings_each(uint32_t tid,
		   bool (*visit)(void *context, const struct code_mapping *mapping, bool is_code),
		   void *context)
{
	char *name = must_format("/proc/%u/maps", tid), *line = NULL;
	FILE *maps = fopen(name, "re");
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		char *access;
		uint64_t start = strtoull(line, &access, 16),
			 end = strtoull(access + 1, &access, 16);
		struct code_mapping mapping = { start, end - start,
						strtoull(access + strlen(" rwxp"), NULL, 16),
						line + strcspn(line, "/[\n") };

		line[strcspn(line, "\n")] = 0;
		if (visit(context, &mapping, access[strlen(" rw")] == 'x'))
			break;
	}
	if (maps)
		fclose(maps);
	free(line);
	free(name);
}

struct search {
	uint64_t address, start, size;
	char *path;
	bool is_found;
};

static bool take_if_there(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct search *search = context;

	(void)is_code;
	if (search->address - mapping->start >= mapping->size)
		return false;
	*search =
		(struct search){ search->address, mapping->start, mapping->size,
				 *mapping->path == '/' ? must_strdup(mapping->path) : NULL, true };
	return true;
}

/* This saves reading all the mappings for each of thousands of modules. */
static void look_where_guessed(uint32_t tid, uint64_t size, struct search *search)
{
	char *link = link_to(tid, search->address, size), path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) > 0)
		take_if_there(search, &(struct code_mapping){ search->address, size, .path = path },
			      false);
	free(link);
}

char *mappings_find_module(uint32_t tid, const struct message_module *module, const char *own_path,
			   int *fd)
{
	struct search search = { module->address };
	struct stat info;

	*fd = -1;
	look_where_guessed(tid, module->first_mapping_bytes, &search);
	if (!search.is_found)
		mappings_each(tid, take_if_there, &search);
	if (search.path)
		*fd = mappings_open(tid, search.start, search.size, search.path);
	if (search.is_found || !own_path || *own_path != '/')
		return search.path;
	search.path = realpath(own_path, NULL);
	if (search.path && !stat(search.path, &info) && S_ISREG(info.st_mode))
		*fd = open(search.path, FOR_READING);
	return search.path ? search.path : must_strdup(own_path);
}
