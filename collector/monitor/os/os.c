/* Fills in struct os with the real system. */
#include "collector/monitor/os/os.h"

#include "collector/monitor/os/shared_memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool watch_process(struct loop *loop, struct watch *watch, uint32_t pid)
{
	watch->fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (watch->fd >= 0)
		loop_watch(loop, watch);
	else if (errno != ESRCH && errno != EINVAL && errno != ENOENT)
		die("cannot watch process %u: %m", pid);
	return watch->fd >= 0;
}

bool os_init(struct os *os)
{
	*os = (struct os){
		.wait = loop_wait,
		.unwatch = loop_unwatch,
		.watch_process = watch_process,
		.executable = procfs_executable,
		.command = procfs_command,
		.parent = procfs_parent,
		.wait_status = procfs_wait_status,
		.mapped_file = procfs_mapped_file,
		.thread_status = procfs_thread_status,
		.thread_exists = vsperf_thread_exists,
	};
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	allow_many_descriptors();
	clock_init(&os->clock);
	os->arena_fd = arena_create(&os->arena, &os->clock);
	if (os->arena_fd < 0)
		return false;
	loop_init(&os->loop, &os->arena);
	return true;
}

void os_release(struct os *os)
{
	loop_release(&os->loop);
	close(os->arena_fd);
}
