/*
 * Reads and writes the cache of surveys. An entry is a struct head, a verdict for each routine, the
 * linker's stubs that are used, and the leaps.
 */
#include "collector/instrument/cache.h"

#include "collector/protocol/plan.h"
#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/text.h"
#include "libvsp/block.h"
#include "survey_rules.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Less code than this is decoded in about a millisecond. */
	LEAST_CODE_BYTES = 1 << 14,
	MOST_CACHE_BYTES = 64 << 20,
};

#define SUFFIX ".plan"

struct head {
	uint64_t rules, decoder;
	uint32_t binary_crc, symbols_crc;
	uint64_t routines, stubs, leaps, direct_imports;
	uint64_t body_crc;
};

struct verdict {
	uint32_t frame_bytes;
	uint8_t skipped, patch_offset, patch_size;
	uint8_t flags;
};

enum { IS_FUNCTION = 1, CALLS_OUT = 2 };

struct entry {
	char *name;
	time_t used;
	uint64_t bytes;
};

/* Another user's directory is left alone, as under sudo: what is in it decides what is patched. */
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

static int open_directory(void)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (base && *base == '/') {
		mkdir(base, 0700);
		return descend(open_own(AT_FDCWD, base), "vsperf");
	}
	return home ? descend(descend(open_own(AT_FDCWD, home), ".cache"), "vsperf") : -1;
}

/* Returns the directory, or -1 if this binary is not to be cached. */
static int locate(const struct survey *survey, struct symbols *symbols, char *name)
{
	const uint8_t *id;
	size_t size = symbols_build_id(symbols, &id);

	if (!size || size > MAX_BUILD_ID_BYTES ||
	    survey->binary->code_end - survey->binary->code_start < LEAST_CODE_BYTES)
		return -1;
	text_from_bytes(name, id, size);
	memcpy(name + 2 * size, SUFFIX, sizeof(SUFFIX));
	return open_directory();
}

static struct head identify(const struct survey *survey, struct symbols *symbols)
{
	struct head head = { .rules = SURVEY_RULES_CHECKSUM,
			     .decoder = arch_decoder_version(),
			     .binary_crc = binary_checksum(survey->binary),
			     .routines = survey->routines.count };
	size_t count;
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t i = 0; i < count; i++) {
		head.symbols_crc =
			checksum(head.symbols_crc, (uint64_t[]){ all[i].address, all[i].size },
				 2 * sizeof(uint64_t));
		head.symbols_crc = checksum(head.symbols_crc, all[i].name, strlen(all[i].name));
	}
	return head;
}

static size_t body_bytes(const struct head *head)
{
	return head->routines * sizeof(struct verdict) + head->stubs * sizeof(uint64_t) +
	       head->leaps * sizeof(struct leap);
}

static bool are_sound(const struct survey *survey, const struct verdict *verdicts)
{
	array_each(routine, survey->routines) {
		const struct verdict *verdict = verdicts++;
		const struct section *section = binary_section(survey->binary, routine->address);

		if (verdict->skipped >= SKIP_REASONS || verdict->patch_size > PATCH_MAX_BYTES ||
		    routine->address + verdict->patch_offset + verdict->patch_size >
			    section->address + section->size)
			return false;
	}
	return true;
}

static void apply(struct survey *survey, const struct head *head, const struct verdict *verdict)
{
	const uint64_t *stubs = (const uint64_t *)(verdict + head->routines);

	array_each(routine, survey->routines) {
		routine->frame_bytes = verdict->frame_bytes;
		routine->skipped = verdict->skipped;
		routine->patch_offset = verdict->patch_offset;
		routine->patch_size = verdict->patch_size;
		routine->is_function = verdict->flags & IS_FUNCTION;
		routine->calls_out = verdict++->flags & CALLS_OUT;
	}
	for (size_t i = 0; i < head->stubs; i++)
		array_push(survey->used_stubs, stubs[i]);
	for (size_t i = 0; i < head->leaps; i++)
		array_push(survey->leaps, ((const struct leap *)(stubs + head->stubs))[i]);
	survey->direct_imports = head->direct_imports;
}

static bool read_entry(struct survey *survey, struct symbols *symbols, int fd)
{
	struct head wanted = identify(survey, symbols), head;
	struct stat info;
	void *body;
	bool sound;

	if (fstat(fd, &info) || info.st_uid != geteuid() ||
	    read(fd, &head, sizeof(head)) != sizeof(head) ||
	    memcmp(&head, &wanted, offsetof(struct head, stubs)) != 0 ||
	    head.stubs > MOST_CACHE_BYTES || head.leaps > MOST_CACHE_BYTES ||
	    sizeof(head) + body_bytes(&head) != (size_t)info.st_size)
		return false;
	body = must_calloc(body_bytes(&head) + 1, 1);
	sound = read(fd, body, body_bytes(&head)) == (ssize_t)body_bytes(&head) &&
		checksum(checksum(0, &head, offsetof(struct head, body_crc)), body,
			 body_bytes(&head)) == head.body_crc &&
		are_sound(survey, body);
	if (sound)
		apply(survey, &head, body);
	free(body);
	return sound;
}

bool cache_load(struct survey *survey, struct symbols *symbols)
{
	char name[(size_t)2 * MAX_BUILD_ID_BYTES + sizeof(SUFFIX)];
	int directory = locate(survey, symbols, name), fd;
	bool found;

	if (directory < 0)
		return false;
	fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	close(directory);
	if (fd < 0)
		return false;
	found = read_entry(survey, symbols, fd);
	if (found)
		futimens(fd, NULL);
	close(fd);
	return found;
}

static int newest_first(const void *left, const void *right)
{
	return COMPARE(((const struct entry *)right)->used, ((const struct entry *)left)->used);
}

/* Remove the entries that have gone unused longest. Takes over directory. */
static void trim(int directory)
{
	DIR *listing = fdopendir(directory);
	ARRAY(struct entry) entries = { 0 };
	uint64_t total_bytes = 0;
	struct stat info;

	if (!listing) {
		close(directory);
		return;
	}
	for (const struct dirent *file; (file = readdir(listing));)
		if (strstr(file->d_name, SUFFIX) &&
		    !fstatat(directory, file->d_name, &info, AT_SYMLINK_NOFOLLOW))
			array_push(entries,
				   (struct entry){ must_strdup(file->d_name), info.st_mtime,
						   (uint64_t)info.st_size +
							   (uint64_t)info.st_blksize });
	array_sort(entries, newest_first);
	array_each(entry, entries) {
		total_bytes += entry->bytes;
		if (total_bytes > MOST_CACHE_BYTES)
			unlinkat(directory, entry->name, 0);
		free(entry->name);
	}
	free(entries.items);
	closedir(listing);
}

static bool write_entry(const struct survey *survey, struct symbols *symbols, int fd)
{
	struct head head = identify(survey, symbols);
	struct verdict *body, *verdict;
	uint64_t *stub;
	bool written;

	head.stubs = survey->used_stubs.count;
	head.leaps = survey->leaps.count;
	head.direct_imports = survey->direct_imports;
	body = verdict = must_calloc(body_bytes(&head) + 1, 1);
	array_each(routine, survey->routines)
		*verdict++ = (struct verdict){ routine->frame_bytes, routine->skipped,
					       routine->patch_offset, routine->patch_size,
					       routine->is_function * IS_FUNCTION |
						       routine->calls_out * CALLS_OUT };
	stub = (uint64_t *)verdict;
	array_each(address, survey->used_stubs)
		*stub++ = *address;
	array_each(leap, survey->leaps)
		stub = mempcpy(stub, leap, sizeof(*leap));
	head.body_crc = checksum(checksum(0, &head, offsetof(struct head, body_crc)), body,
				 body_bytes(&head));
	written = write(fd, &head, sizeof(head)) == sizeof(head) &&
		  write(fd, body, body_bytes(&head)) == (ssize_t)body_bytes(&head);
	free(body);
	return written;
}

void cache_store(const struct survey *survey, struct symbols *symbols)
{
	char name[(size_t)2 * MAX_BUILD_ID_BYTES + sizeof(SUFFIX)], *temporary;
	int directory = locate(survey, symbols, name), fd;

	if (directory < 0)
		return;
	temporary = must_format("%s.%d", name, getpid());
	fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0) {
		bool written = write_entry(survey, symbols, fd);

		if (close(fd) || !written || renameat(directory, temporary, directory, name))
			unlinkat(directory, temporary, 0);
	}
	free(temporary);
	trim(directory);
}
