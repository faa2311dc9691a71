/* Reads what /proc says of other processes and their threads. */
#include "collector/monitor/os/procfs.h"

#include "common/words.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { STAT_BYTES = 1024, STAT_STATE = 3, STAT_PARENT = 4, STAT_EXIT_CODE = 52 };
enum { COMMAND_BYTES = 4096, ENVIRONMENT_BYTES = 1 << 20 };

size_t read_small_file(char *text, size_t capacity, const char *path_format, ...)
{
	ssize_t size = 0;
	va_list args;
	char *path;
	int fd;

	va_start(args, path_format);
	path = must_vformat(path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd >= 0) {
		size = read(fd, text, capacity - 1);
		close(fd);
	}
	size = size < 0 ? 0 : size;
	text[size] = 0;
	return (size_t)size;
}

/* The kernel appends a note to the path of a file that has been removed. */
static bool strip_deleted(char *path)
{
	static const char note[] = " (deleted)";
	size_t length = strlen(path), note_length = sizeof(note) - 1;

	if (length <= note_length || strcmp(path + length - note_length, note) != 0)
		return false;
	path[length - note_length] = 0;
	return true;
}

char *procfs_executable(uint32_t pid)
{
	char *link = must_format("/proc/%u/exe", pid), path[PATH_MAX];
	ssize_t size = readlink(link, path, sizeof(path) - 1);

	free(link);
	if (size <= 0)
		return NULL;
	path[size] = 0;
	strip_deleted(path);
	return must_strdup(path);
}

char *procfs_command(uint32_t pid)
{
	char text[COMMAND_BYTES], *words[COMMAND_BYTES + 1];
	size_t size = read_small_file(text, sizeof(text), "/proc/%u/cmdline", pid), count = 0;

	for (size_t at = 0; at < size; at += strlen(text + at) + 1)
		words[count++] = text + at;
	words[count] = NULL;
	return count ? words_join(words, QUOTE_TO_STORE) : NULL;
}

char *procfs_variable(uint32_t pid, const char *name)
{
	char *text = must_calloc(ENVIRONMENT_BYTES, 1), *value = NULL;
	size_t size = read_small_file(text, ENVIRONMENT_BYTES, "/proc/%u/environ", pid);
	size_t length = strlen(name);

	for (size_t at = 0; at < size && !value; at += strlen(text + at) + 1)
		if (!strncmp(text + at, name, length) && text[at + length] == '=')
			value = must_strdup(text + at + length + 1);
	free(text);
	return value;
}

/* Fields count from 1, as in proc(5). The second is a name that may hold spaces and parentheses. */
static const char *stat_field(const char *stat, int field)
{
	const char *at = strrchr(stat, ')');

	for (int i = 2; at && i < field; i++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : "";
}

uint32_t procfs_parent(uint32_t pid)
{
	char stat[STAT_BYTES];

	read_small_file(stat, sizeof(stat), "/proc/%u/stat", pid);
	return (uint32_t)strtoul(stat_field(stat, STAT_PARENT), NULL, 10);
}

bool procfs_is_stopped(uint32_t pid)
{
	char stat[STAT_BYTES], state;

	read_small_file(stat, sizeof(stat), "/proc/%u/stat", pid);
	state = *stat_field(stat, STAT_STATE);
	return state == 'T' || state == 't';
}

/* From Linux 6.15, a pidfd keeps the status after the process has been reaped. */
static bool pidfd_wait_status(int pidfd, int *status)
{
	enum { INFO_EXIT = 1 << 3 };
	struct {
		uint64_t mask, cgroup;
		uint32_t ids[11];
		int32_t exit_code;
	} info = { .mask = INFO_EXIT };

	if (ioctl(pidfd, _IOC(_IOC_READ | _IOC_WRITE, 0xff, 11, sizeof(info)), &info) ||
	    !(info.mask & INFO_EXIT))
		return false;
	*status = info.exit_code;
	return true;
}

bool procfs_wait_status(uint32_t pid, int pidfd, int *status)
{
	char stat[STAT_BYTES];

	read_small_file(stat, sizeof(stat), "/proc/%u/stat", pid);
	if (pidfd_wait_status(pidfd, status))
		return true;
	*status = (int)strtol(stat_field(stat, STAT_EXIT_CODE), NULL, 10);
	return *stat_field(stat, STAT_STATE) == 'Z';
}

static int open_mapped(uint32_t pid, const char *range, char *path)
{
	bool deleted = strip_deleted(path);
	char *executable = procfs_executable(pid);
	char *places[] = {
		executable && !strcmp(executable, path) ? must_format("/proc/%u/exe", pid) : NULL,
		must_format("/proc/%u/map_files/%s", pid, range),
		deleted ? NULL : must_format("/proc/%u/root%s", pid, path),
		deleted ? NULL : must_strdup(path),
	};
	int fd = -1;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		if (fd < 0 && places[i])
			fd = open(places[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		free(places[i]);
	}
	free(executable);
	return fd;
}

char *procfs_mapped_file(uint32_t pid, uint64_t address, int *fd)
{
	char *name = must_format("/proc/%u/maps", pid), *line = NULL, *path = NULL;
	FILE *maps = fopen(name, "re");
	size_t capacity = 0;

	*fd = -1;
	while (maps && getline(&line, &capacity, maps) > 0) {
		char *range_end, *file = strchr(line, '/');
		uint64_t low = strtoull(line, &range_end, 16);

		if (address < low || address >= strtoull(range_end + 1, &range_end, 16))
			continue;
		if (file) {
			*range_end = 0;
			file[strcspn(file, "\n")] = 0;
			*fd = open_mapped(pid, line, file);
			path = must_strdup(file);
		}
		break;
	}
	if (maps)
		fclose(maps);
	free(line);
	free(name);
	return path;
}

bool procfs_thread_status(uint32_t pid, uint32_t tid, struct thread_status *status)
{
	char stat[STAT_BYTES], times[96];
	const char *open, *close;

	read_small_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", pid, tid);
	open = strchr(stat, '(');
	close = strrchr(stat, ')');
	if (!open || close < open ||
	    !read_small_file(times, sizeof(times), "/proc/%u/task/%u/schedstat", pid, tid))
		return false;
	snprintf(status->name, sizeof(status->name), "%.*s", (int)(close - open - 1), open + 1);
	status->runnable = *stat_field(stat, STAT_STATE) == 'R';
	status->cpu_ns = strtoull(times, NULL, 10);
	return true;
}
