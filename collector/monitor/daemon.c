/* The monitor keeps the terminal until it is ready, so that it can say itself what went wrong. */
#include "collector/monitor/daemon.h"

#include "collector/monitor/client.h"
#include "collector/monitor/output.h"
#include "collector/monitor/server.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t terminated;

static void terminate(int number)
{
	(void)number;
	terminated = 1;
}

/* A pipe held open here would keep whoever reads the other end, such as a CI runner, waiting. */
static void close_inherited(int keep)
{
	DIR *directory = opendir("/proc/self/fd");

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != keep && fd != dirfd(directory))
			close(fd);
	}
	if (directory)
		closedir(directory);
}

static void leave_terminal(void)
{
	int null = open("/dev/null", O_RDWR);

	setsid();
	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	if (chdir("/"))
		say("cannot leave the current directory: %m");
}

static _Noreturn void serve(struct session_options *options, const char *name,
			    const char *output_pattern, const char *program, int ready)
{
	static struct session session;
	static struct output output;
	int listener;

	close_inherited(ready);
	listener = client_claim_name(name);
	output_open(&output, output_pattern, program, (uint32_t)getpid());
	if (!session_open(&session, options, name, listener, output.path, output.fd) ||
	    session.recorder.failure.status) {
		output_undo(&output);
		if (session.recorder.failure.status)
			die("cannot write %s: %s", output.path, session.recorder.failure.message);
		exit(EXIT_COULD_NOT);
	}
	signal(SIGTERM, terminate);
	signal(SIGINT, terminate);
	leave_terminal();
	terminated |= write(ready, "", 1) != 1;
	close(ready);

	while (!terminated && (session.live_processes || !server_wants_shutdown(&session)))
		session_step(&session);
	session_close(&session);
	session_release(&session);
	exit(EXIT_DONE);
}

void daemon_start(struct session_options *options, const char *name, const char *output_pattern,
		  const char *program)
{
	int ends[2];
	pid_t pid;
	char byte;

	if (pipe2(ends, O_CLOEXEC) || (pid = fork()) < 0)
		die("cannot start the monitor: %m");
	if (!pid)
		serve(options, name, output_pattern, program, ends[1]);
	close(ends[1]);
	if (TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) != 1)
		exit(EXIT_COULD_NOT);
	close(ends[0]);
}
