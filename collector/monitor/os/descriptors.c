/* Closes inherited descriptors, and follows the program in closing standard error. */
#include "collector/monitor/os/descriptors.h"

#include "collector/monitor/os/clock.h"
#include "collector/monitor/os/procfs.h"
#include "common/array.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Many programs close it just before they exit, which is no reason to. */
#define LOOK_NS (100 * NS_PER_MS)

static bool note(void *ids, uint32_t fd)
{
	array_push(((struct ids *)ids)->all, fd);
	return false;
}

/* They are listed first, since the listing has a descriptor of its own. */
static void close_those(bool (*is_to_go)(int fd, int keep), int keep)
{
	struct ids open = { 0 };

	procfs_each_number(note, &open, "/proc/self/fd");
	array_each(fd, open.all)
		if (*fd > STDERR_FILENO && is_to_go((int)*fd, keep))
			close((int)*fd);
	free(open.all.items);
}

static bool is_inherited(int fd, int keep)
{
	return keep < 0 ? !fcntl(fd, F_GETFD) : fd != keep;
}

void descriptors_close(int keep)
{
	close_those(is_inherited, keep);
}

static bool is_channel(int fd, int keep)
{
	struct stat info;

	return fd != keep && !fstat(fd, &info) &&
	       (S_ISSOCK(info.st_mode) || S_ISFIFO(info.st_mode));
}

void descriptors_close_channels(int keep)
{
	close_those(is_channel, keep);
}

/* One that the monitor was started without may be a file of its own by now. */
void descriptors_silence(int last)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; null >= 0 && fd <= last; fd++)
		if (fcntl(fd, F_GETFD) != FD_CLOEXEC)
			dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
}

void shared_error_follow(struct shared_error *error, uint32_t pid)
{
	uint64_t now_ns = system_clock_ns(CLOCK_MONOTONIC);
	bool was_missed = error->was_missed;
	struct stat file;

	if (error->is_let_go || now_ns < error->look_due_ns)
		return;
	error->look_due_ns = now_ns + LOOK_NS;
	error->was_missed = !fstat(STDERR_FILENO, &file) &&
			    (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) &&
			    !procfs_holds(pid, &file);
	if (!was_missed || !error->was_missed)
		return;
	error->handle = open("/proc/self/fd/2", O_PATH | O_CLOEXEC);
	error->is_let_go = true;
	descriptors_silence(STDERR_FILENO);
}

void shared_error_regain(struct shared_error *error)
{
	char *path;
	int fd;

	if (!error->is_let_go || error->handle < 0)
		return;
	path = must_format("/proc/self/fd/%d", error->handle);
	fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		fcntl(fd, F_SETFL, 0);
		dup2(fd, STDERR_FILENO);
		close(fd);
	}
	close(error->handle);
	error->handle = -1;
	free(path);
}
