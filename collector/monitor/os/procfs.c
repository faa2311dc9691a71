/* Reads what /proc says of other processes and their threads. */
#include "collector/monitor/os/procfs.h"

#include "common/words.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STAT_BYTES = 1024, STAT_STATE = 3, STAT_PARENT = 4, STAT_EXIT_CODE = 52 };
enum { SYSCALL_BYTES = 256, COMMAND_BYTES = 4096, ENVIRONMENT_BYTES = 1 << 20 };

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

int procfs_open_mapping(uint32_t pid, uint64_t start, uint64_t size, char *path)
{
	bool deleted = strip_deleted(path);
	char *executable = procfs_executable(pid);
	char *places[] = {
		executable && !strcmp(executable, path) ? must_format("/proc/%u/exe", pid) : NULL,
		must_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, start, start + size),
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

/* Call visit for each line of the process's maps, until it returns true. */
static void each_mapping(uint32_t pid,
			 bool (*visit)(void *context, struct code_mapping *mapping, bool is_code),
			 void *context)
{
	char *name = must_format("/proc/%u/maps", pid), *line = NULL;
	FILE *maps = fopen(name, "re");
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		char *access;
		uint64_t start = strtoull(line, &access, 16),
			 end = strtoull(access + 1, &access, 16);
		struct code_mapping mapping = { start, end - start,
						strtoull(access + strlen(" rwxp"), NULL, 16),
						line + strcspn(line, "/[") };

		line[strcspn(line, "\n")] = 0;
		if (visit(context, &mapping, access[strlen(" rw")] == 'x'))
			break;
	}
	if (maps)
		fclose(maps);
	free(line);
	free(name);
}

struct file_search {
	uint32_t pid;
	uint64_t address;
	char *path;
	int fd;
};

static bool open_if_there(void *context, struct code_mapping *mapping, bool is_code)
{
	struct file_search *search = context;

	(void)is_code;
	if (search->address - mapping->start >= mapping->size)
		return false;
	if (*mapping->path == '/') {
		search->path = must_strdup(mapping->path);
		search->fd = procfs_open_mapping(search->pid, mapping->start, mapping->size,
						 search->path);
	}
	return true;
}

char *procfs_mapped_file(uint32_t pid, uint64_t address, int *fd)
{
	struct file_search search = { pid, address, NULL, -1 };

	each_mapping(pid, open_if_there, &search);
	*fd = search.fd;
	return search.path;
}

struct code_search {
	void (*visit)(void *context, const struct code_mapping *mapping);
	void *context;
};

static bool visit_if_code(void *context, struct code_mapping *mapping, bool is_code)
{
	const struct code_search *search = context;

	if (is_code)
		search->visit(search->context, mapping);
	return false;
}

void procfs_each_code_mapping(uint32_t pid,
			      void (*visit)(void *context, const struct code_mapping *mapping),
			      void *context)
{
	each_mapping(pid, visit_if_code, &(struct code_search){ visit, context });
}

void procfs_each_thread(uint32_t pid, void (*visit)(void *context, uint32_t tid), void *context)
{
	char *name = must_format("/proc/%u/task", pid);
	DIR *directory = opendir(name);

	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			visit(context, (uint32_t)strtoul(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
	free(name);
}

/* The line ends in the stack pointer and the place. It is read twice, in case the thread woke. */
bool procfs_blocked_stack(uint32_t pid, uint32_t tid, struct stack_copy *stack, uint8_t *bytes,
			  size_t capacity)
{
	char before[SYSCALL_BYTES], after[SYSCALL_BYTES], *last;
	ssize_t size;

	read_small_file(before, sizeof(before), "/proc/%u/task/%u/syscall", pid, tid);
	last = strrchr(before, ' ');
	if (!last || !memrchr(before, ' ', (size_t)(last - before)))
		return false;
	*stack = (struct stack_copy){
		.known = 1 << MACHINE_PC_REGISTER | 1 << MACHINE_STACK_REGISTER, .bytes = bytes
	};
	stack->registers[MACHINE_PC_REGISTER] = strtoull(last, NULL, 16);
	stack->registers[MACHINE_STACK_REGISTER] =
		strtoull(memrchr(before, ' ', (size_t)(last - before)), NULL, 16);
	size = process_vm_readv(
		(pid_t)tid, &(struct iovec){ bytes, capacity }, 1,
		&(struct iovec){ (void *)stack->registers[MACHINE_STACK_REGISTER], capacity }, 1,
		0);
	stack->size = size > 0 ? (size_t)size : 0;
	read_small_file(after, sizeof(after), "/proc/%u/task/%u/syscall", pid, tid);
	return size > 0 && !strcmp(before, after);
}

bool procfs_thread_status(uint32_t pid, uint32_t tid, struct thread_status *status)
{
	char stat[STAT_BYTES], times[96], *rest;
	const char *open, *close;

	read_small_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", pid, tid);
	open = strchr(stat, '(');
	close = strrchr(stat, ')');
	if (!open || close < open ||
	    !read_small_file(times, sizeof(times), "/proc/%u/task/%u/schedstat", pid, tid))
		return false;
	snprintf(status->name, sizeof(status->name), "%.*s", (int)(close - open - 1), open + 1);
	status->runnable = *stat_field(stat, STAT_STATE) == 'R';
	status->cpu_ns = strtoull(times, &rest, 10);
	status->ready_ns = strtoull(rest, NULL, 10);
	return true;
}
