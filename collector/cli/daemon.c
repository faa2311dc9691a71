/*
 * Runs a standing session's monitor in the background. It keeps the terminal until it is ready, so
 * that it can itself say what went wrong.
 */
#include "collector/cli/daemon.h"

#include "collector/cli/client.h"
#include "collector/monitor/file/output.h"
#include "collector/monitor/os/descriptors.h"
#include "collector/monitor/session/server.h"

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

static void leave_terminal(void)
{
	setsid();
	descriptors_silence(STDERR_FILENO);
	if (chdir("/"))
		say("cannot leave the current directory: %m");
}

static _Noreturn void serve(struct session_options *options, const char *name,
			    const char *output_pattern, const char *program, int ready)
{
	static struct session session;
	static struct server server;
	static struct output output;
	static struct os os;
	int listener;

	descriptors_close(ready);
	listener = client_claim_name(name);
	output_open(&output, output_pattern, program, (uint32_t)getpid());
	if (!os_init(&os, options->sampling)) {
		output_undo(&output);
		exit(EXIT_COULD_NOT);
	}
	session_init(&session, &os, options, name, output.path, output.fd);
	if (session.recording.recorder.failure.status) {
		output_undo(&output);
		die("cannot write %s: %s", output.path, session.recording.recorder.failure.message);
	}
	server_init(&server, &session, listener);
	signal(SIGTERM, terminate);
	signal(SIGINT, terminate);
	leave_terminal();
	terminated |= write(ready, "", 1) != 1;
	close(ready);

	while (!terminated && (session_is_awaited(&session) || !server_wants_shutdown(&server)))
		server_step(&server);
	server_finish(&server);
	session_release(&session);
	os_release(&os);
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
