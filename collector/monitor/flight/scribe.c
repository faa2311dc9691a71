/*
 * The forked copy of the monitor that writes one snapshot. Only it touches the disk. The file gets
 * its name once it is whole, and never takes that of another.
 */
#include "collector/monitor/flight/state.h"
#include "collector/monitor/os/descriptors.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXTENSION ".vsp"

enum { NICENESS = 5 };

/* A standing session's monitor leaves its directory. */
void snapshot_names_init(struct snapshot_names *names, const char *path, int fd)
{
	size_t length = strlen(path);
	char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
	struct stat info;

	if (length > strlen(EXTENSION) && !strcmp(path + length - strlen(EXTENSION), EXTENSION))
		length -= strlen(EXTENSION);
	*names = (struct snapshot_names){ .shown_stem = must(strndup(path, length)) };
	if (!fstat(fd, &info) && S_ISREG(info.st_mode)) {
		names->stem = must_format("%s%s%s", directory ? directory : "",
					  directory ? "/" : "", names->shown_stem);
		names->mode = info.st_mode & 0777;
	}
	free(directory);
}

void snapshot_names_release(struct snapshot_names *names)
{
	free(names->stem);
	free(names->shown_stem);
}

/* A copy of the session's socket would keep its name taken, and one of its file, its lock. */
static void let_go(const struct flight *flight, int pipe)
{
	descriptors_close_channels(pipe);
	close(flight->recorder->fd);
}

/* An earlier session's snapshots are passed over. */
static char *choose_path(const struct snapshot_names *names, uint32_t *number)
{
	for (*number = names->last_number + 1;; ++*number) {
		char *path = must_format("%s.%u" EXTENSION, names->stem, *number);
		struct stat info;

		if (lstat(path, &info))
			return path;
		free(path);
	}
}

static void set_problem(struct snapshot_result *result, const char *text)
{
	if (!*result->problem)
		snprintf(result->problem, sizeof(result->problem), "%s", text);
}

/*
 * common/outfile.h would end the process at a failure, which must instead go back to the monitor.
 * It also gives a stream, and a mode by the umask; a snapshot has that of the session's file.
 */
static void write_file(struct flight *flight, const struct cause *cause,
		       struct snapshot_result *result)
{
	char *path = choose_path(&flight->names, &result->number), label[16];
	char *temporary =
		must_format("%.*s.vsperf-XXXXXX", (int)(path_base_name(path) - path), path);
	int fd = mkostemp(temporary, O_CLOEXEC);
	struct vsp_error error;
	struct stat info;

	if (fd < 0) {
		set_problem(result, strerror(errno));
	} else {
		snprintf(label, sizeof(label), "%u", result->number);
		result->length_ns = snapshot_write(flight, cause, label, fd, &error);
		if (error.status)
			set_problem(result, error.message);
		fchmod(fd, flight->names.mode);
		result->bytes = fstat(fd, &info) ? 0 : (uint64_t)info.st_size;
		if (close(fd) || (!*result->problem && rename(temporary, path)))
			set_problem(result, strerror(errno));
		if (*result->problem)
			unlink(temporary);
	}
	free(temporary);
	free(path);
}

static _Noreturn void serve(struct flight *flight, const struct cause *cause, int pipe)
{
	struct snapshot_result result = { 0 };

	let_go(flight, pipe);
	flight->recorder->observe = NULL;
	flight->recorder->deadlines.missed = NULL;
	snapshot_settle(flight);
	/* Where cores are short, the programs come first. */
	errno = nice(NICENESS);
	flight->complete(flight->tasks);
	write_file(flight, cause, &result);
	_exit(write(pipe, &result, sizeof(result)) != sizeof(result));
}

bool scribe_start(struct flight *flight, const struct cause *cause, struct snapshot_result *result)
{
	int ends[2];
	pid_t pid;

	*result = (struct snapshot_result){ 0 };
	if (!flight->names.stem) {
		set_problem(result, "/output is a pipe or a device, so no file can go beside it");
		return false;
	}
	if (pipe2(ends, O_CLOEXEC)) {
		set_problem(result, strerror(errno));
		return false;
	}
	pid = fork();
	if (!pid)
		serve(flight, cause, ends[1]);
	if (pid < 0) {
		snprintf(result->problem, sizeof(result->problem), "cannot start its writer: %m");
		close(ends[0]);
	} else {
		flight->scribe = (struct scribe){ pid, ends[0] };
	}
	close(ends[1]);
	return pid > 0;
}

/* Its memory takes a while to give back, so it is not waited for as soon as it has answered. */
bool scribe_collect(struct scribe *scribe, bool waits, struct snapshot_result *result)
{
	if (!TEMP_FAILURE_RETRY(waitpid(scribe->pid, NULL, waits ? 0 : WNOHANG)))
		return false;
	if (poll(&(struct pollfd){ scribe->pipe, POLLIN, 0 }, 1, 0) <= 0 ||
	    read(scribe->pipe, result, sizeof(*result)) != sizeof(*result))
		*result = (struct snapshot_result){
			.problem = "its writer was killed, or ran out of memory"
		};
	close(scribe->pipe);
	*scribe = (struct scribe){ 0 };
	return true;
}
