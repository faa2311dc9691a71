/* Finds the cache directory, replaces files in it, and bounds its size. */
#include "common/cache_directory.h"

#include "common/array.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct entry {
	char name[NAME_MAX + 1];
	time_t used;
	uint64_t bytes;
};

/* Another user's directory is left alone, as under sudo: what is in it is trusted. */
static int open_own(int parent, const char *name)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat info;

	if (fd < 0 || (!fstat(fd, &info) && info.st_uid == geteuid() && !(info.st_mode & S_IWOTH)))
		return fd;
	close(fd);
	return -1;
}

/* Takes over parent. */
static int descend(int parent, const char *name)
{
	int fd;

	if (parent < 0)
		return -1;
	mkdirat(parent, name, 0700);
	fd = open_own(parent, name);
	close(parent);
	return fd;
}

int cache_directory_open(void)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (base && *base == '/') {
		mkdir(base, 0700);
		return descend(open_own(AT_FDCWD, base), "vsperf");
	}
	return home ? descend(descend(open_own(AT_FDCWD, home), ".cache"), "vsperf") : -1;
}

int cache_file_open(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat info;

	if (fd < 0 || (!fstat(fd, &info) && S_ISREG(info.st_mode) && info.st_uid == geteuid()))
		return fd;
	close(fd);
	return -1;
}

void cache_file_store(int directory, const char *name, bool (*fill)(int fd, const void *context),
		      const void *context)
{
	char temporary[NAME_MAX + 1];
	bool written;
	int fd;

	snprintf(temporary, sizeof(temporary), "%s.%d", name, getpid());
	fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	written = fill(fd, context);
	if (close(fd) || !written || renameat(directory, temporary, directory, name))
		unlinkat(directory, temporary, 0);
}

static int newest_first(const void *left, const void *right)
{
	return COMPARE(((const struct entry *)right)->used, ((const struct entry *)left)->used);
}

void cache_directory_trim(int directory, const char *suffix, uint64_t most_bytes)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	ARRAY(struct entry) entries = { 0 };
	uint64_t total_bytes = 0;

	if (!listing) {
		if (fd >= 0)
			close(fd);
		return;
	}
	for (const struct dirent *file; (file = readdir(listing));) {
		struct entry *entry;
		struct stat info;

		if (!strstr(file->d_name, suffix) ||
		    fstatat(directory, file->d_name, &info, AT_SYMLINK_NOFOLLOW) ||
		    !(entry = array_add(entries)))
			continue;
		snprintf(entry->name, sizeof(entry->name), "%s", file->d_name);
		entry->used = info.st_mtime;
		entry->bytes = (uint64_t)info.st_size + (uint64_t)info.st_blksize;
	}
	array_sort(entries, newest_first);
	array_each(entry, entries) {
		total_bytes += entry->bytes;
		if (total_bytes > most_bytes)
			unlinkat(directory, entry->name, 0);
	}
	free(entries.items);
	closedir(listing);
}
