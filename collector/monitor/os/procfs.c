/* Reads what /proc says of other processes and their threads. */
#include "collector/monitor/os/procfs.h"

#include "common/text.h"
#include "common/words.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
	STAT_BYTES = 1024,
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_EXIT_CODE = 52
};
enum {
	SYSCALL_BYTES = 256,
	STATUS_BYTES = 1 << 14,
	CHILDREN_BYTES = 1 << 16,
	COMMAND_BYTES = 4096,
	ENVIRONMENT_BYTES = 1 << 20
};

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

bool procfs_strip_deleted(char *path)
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
	procfs_strip_deleted(path);
	return must_strdup(path);
}

char *procfs_command(uint32_t pid)
{
	char text[COMMAND_BYTES], *words[COMMAND_BYTES + 1];
	size_t size = read_small_file(text, sizeof(text), "/proc/%u/cmdline", pid), count = 0;

	for (size_t at = 0; at < size; at += strlen(text + at) + 1)
		words[count++] = text + at;
	/* A server that has rewritten its title leaves zeroes where the rest was. */
	if (count > 2 && !*words[count - 1] && !*words[count - 2])
		while (count && !*words[count - 1])
			count--;
	words[count] = NULL;
	return count ? words_join(words, QUOTE_TO_STORE) : NULL;
}

char *procfs_name(uint32_t pid)
{
	char *path = procfs_executable(procfs_live_thread(pid)), kept[4 * KEPT_NAME_BYTES], *name;

	read_small_file(kept, sizeof(kept), "/proc/%u/comm", pid);
	kept[strcspn(kept, "\n")] = 0;
	name = must_strdup(path && strlen(kept) % KEPT_NAME_BYTES == 0 &&
					   text_begins(path_base_name(path), kept) ?
				   path_base_name(path) :
				   kept);
	free(path);
	return name;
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

bool procfs_each_number(bool (*visit)(void *context, uint32_t number), void *context,
			const char *path_format, ...)
{
	bool is_done = false;
	DIR *directory;
	va_list args;
	char *path;

	va_start(args, path_format);
	path = must_vformat(path_format, args);
	va_end(args);
	directory = opendir(path);
	for (const struct dirent *entry; directory && !is_done && (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			is_done = visit(context, (uint32_t)strtoul(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
	free(path);
	return is_done;
}

struct visitor {
	void (*visit)(void *context, uint32_t id);
	void *context;
};

static bool visit_thread(void *context, uint32_t tid)
{
	const struct visitor *visitor = context;

	visitor->visit(visitor->context, tid);
	return false;
}

void procfs_each_thread(uint32_t pid, void (*visit)(void *context, uint32_t tid), void *context)
{
	procfs_each_number(visit_thread, &(struct visitor){ visit, context }, "/proc/%u/task", pid);
}

static void visit_children(void *context, uint32_t tid)
{
	char *text = must(malloc(CHILDREN_BYTES)), *end;

	read_small_file(text, CHILDREN_BYTES, "/proc/%u/task/%u/children", tid, tid);
	for (char *at = text; (end = strchr(at, ' ')); at = end + 1)
		visit_thread(context, (uint32_t)strtoul(at, NULL, 10));
	free(text);
}

void procfs_each_child(uint32_t pid, void (*visit)(void *context, uint32_t pid), void *context)
{
	procfs_each_thread(pid, visit_children, &(struct visitor){ visit, context });
}

static void add_id(void *ids, uint32_t id)
{
	array_push(((struct ids *)ids)->all, id);
}

void procfs_list_threads(uint32_t pid, struct ids *threads)
{
	threads->all.count = 0;
	procfs_each_thread(pid, add_id, threads);
}

void procfs_list_children(uint32_t pid, struct ids *children)
{
	children->all.count = 0;
	procfs_each_child(pid, add_id, children);
}

static bool has_ended(const char *stat)
{
	return strchr("ZX", *stat_field(stat, STAT_STATE));
}

uint64_t procfs_start_time(uint32_t pid)
{
	char stat[STAT_BYTES];

	read_small_file(stat, sizeof(stat), "/proc/%u/stat", pid);
	return has_ended(stat) && strtoul(stat_field(stat, STAT_THREADS), NULL, 10) <= 1 ?
		       0 :
		       strtoull(stat_field(stat, STAT_START), NULL, 10) + 1;
}

bool procfs_thread_is_live(uint32_t tid)
{
	char stat[STAT_BYTES];

	read_small_file(stat, sizeof(stat), "/proc/%u/task/%u/stat", tid, tid);
	return !has_ended(stat);
}

static bool take_if_live(void *found, uint32_t tid)
{
	*(uint32_t *)found = procfs_thread_is_live(tid) ? tid : 0;
	return *(uint32_t *)found;
}

uint32_t procfs_live_thread(uint32_t pid)
{
	uint32_t tid = 0;

	if (!take_if_live(&tid, pid))
		procfs_each_number(take_if_live, &tid, "/proc/%u/task", pid);
	return tid;
}

uint32_t procfs_status_number(uint32_t tid, const char *key, int nth)
{
	char status[STATUS_BYTES], *line = must_format("\n%s:", key), *at;
	uint32_t number = 0;

	read_small_file(status, sizeof(status), "/proc/%u/status", tid);
	at = strstr(status, line);
	at = at ? at + strlen(line) : NULL;
	for (int i = 0; at && *at == '\t' && (nth < 0 || i <= nth); i++)
		number = (uint32_t)strtoul(at, &at, 10);
	free(line);
	return number;
}

uint64_t procfs_status_size(uint32_t tid, const char *key)
{
	return (uint64_t)procfs_status_number(tid, key, 0) << 10;
}

struct file_search {
	uint32_t tid;
	const struct stat *file;
};

static bool is_the_file(void *context, uint32_t fd)
{
	const struct file_search *search = context;
	char *path = must_format("/proc/%u/fd/%u", search->tid, fd);
	struct stat info;
	bool is_same = stat(path, &info) ? errno == EACCES :
					   info.st_ino == search->file->st_ino &&
						   info.st_dev == search->file->st_dev;

	free(path);
	return is_same;
}

bool procfs_holds(uint32_t pid, const struct stat *file)
{
	struct file_search search = { procfs_live_thread(pid), file };

	return !search.tid || is_the_file(&search, STDERR_FILENO) ||
	       procfs_each_number(is_the_file, &search, "/proc/%u/fd", search.tid);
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
	*stack = (struct stack_copy){ .known = UINT64_C(1) << MACHINE_PC_REGISTER |
					       UINT64_C(1) << MACHINE_STACK_REGISTER,
				      .bytes = bytes };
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

struct process_usage procfs_usage(uint32_t pid)
{
	struct process_usage usage = { 0, procfs_status_size(pid, "VmHWM") };
	struct timespec time;
	clockid_t clock;

	if (pid && !clock_getcpuclockid((pid_t)pid, &clock) && !clock_gettime(clock, &time))
		usage.cpu_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
	return usage;
}
