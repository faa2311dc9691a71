/* vsperf: records one command, which is its child, or running processes. It is the monitor. */
#include "collector/cli/client.h"
#include "collector/cli/measure_options.h"
#include "collector/cli/settings.h"
#include "collector/cli/targets.h"
#include "collector/monitor/file/output.h"
#include "collector/monitor/os/descriptors.h"
#include "collector/monitor/os/launch.h"
#include "collector/monitor/session/outcome.h"
#include "collector/monitor/session/server.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/selection/trigger_options.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Children that end along with the program are not worth a message. */
#define GRACE_NS (200 * NS_PER_MS)

enum { OPTION_NOWAIT = OPTION_FIRST_OWN, OPTION_SESSION, OPTION_MODE };

#define NAME_THE_PROGRAM "write the program after the options: vsperf ./app args..."
#define NO_STORE_APPS "there are no Store apps; " NAME_THE_PROGRAM
#define STEER "with the pid of the running vsperf, write vsperfcmd /session:pid "

static const struct option_spec options[] = {
	OPTION_HEADING("The recording"),
	{ "mode", OPTION_MODE, ":{trace|count|sample}",
	  "trace times every call; count counts them, with times from samples; sample only "
	  "samples" },
	OTHER_OPTIONS,
	{ "nowait", OPTION_NOWAIT, "",
	  "close the file when the program ends, though others run on" },
	{ "session", OPTION_SESSION, ":name",
	  "name the session, for vsperfcmd /session:name; by default it is vsperf's pid" },
	{ "launch", OPTION_REFUSED, "", NAME_THE_PROGRAM },
	{ "args", OPTION_REFUSED, "", NAME_THE_PROGRAM },
	{ "app", OPTION_REFUSED, "", NO_STORE_APPS },
	{ "package", OPTION_REFUSED, "", NO_STORE_APPS },
	{ "listapps", OPTION_REFUSED, "", NO_STORE_APPS },
	{ "js", OPTION_REFUSED, "", "a script engine reports its calls through the token API" },
	{ "noclr", OPTION_IGNORED, "", NULL },
	{ "pause", OPTION_REFUSED, "", STEER "/globaloff" },
	{ "resume", OPTION_REFUSED, "", STEER "/globalon" },
	{ "status", OPTION_REFUSED, "", STEER "/status" },
	{ "detach", OPTION_REFUSED, "", STEER "/detach" },
	{ "stop", OPTION_REFUSED, "",
	  "kill vsperf, which passes the signal on and closes the file" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperf [options] [--] program [args...]",
	.description =
		"Runs a program and records its calls in program.vsp, to be read with\n"
		"vsperfreport. An earlier file is kept as program.vsp.old. The exit status is\n"
		"the program's, or 125 if recording failed.\n\n"
		"With /attach in place of a program, it records running processes until Ctrl-C,\n"
		"/duration or their end, and then lets go of them.",
	.tables = { options, recording_options, selection_options, trigger_options },
	.stops_at_first_word = true,
};

struct job {
	struct watch signals;
	struct launch launch;
	struct ids targets; /* to attach to, in place of that */
	uint64_t duration_ns;
	struct os os;
	struct session session;
	struct server server;
	struct shared_error error;
	int status; /* as from waitpid */
	uint64_t ended_ns;
	bool ended, terminated, interrupted;
};

static void signal_ready(void *owner)
{
	struct job *job = owner;
	struct signalfd_siginfo info;

	if (read(job->signals.fd, &info, sizeof(info)) != sizeof(info) || info.ssi_signo == SIGCHLD)
		return;
	if (job->ended || job->targets.all.count) {
		job->interrupted = true;
	} else if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGHUP) {
		/* The terminal sends the other two to the program itself. */
		kill(job->launch.pid, (int)info.ssi_signo);
		job->terminated = true;
	}
}

static int take_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD };
	struct sigaction action;
	sigset_t set;
	int fd;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		die("cannot wait for signals: %m");
	return fd;
}

/* Containers that share a network can have equal pids. */
static int listen_as_pid(char **name)
{
	for (int attempt = 0;; attempt++) {
		int fd;

		*name = attempt ? must_format("%d-%d", getpid(), attempt) :
				  must_format("%d", getpid());
		fd = listener_open(*name);
		if (fd >= 0)
			return fd;
		if (errno != EADDRINUSE)
			die("cannot open the session's socket: %m");
		free(*name);
	}
}

static int listen_as(const char *given, char **name)
{
	if (!given)
		return listen_as_pid(name);
	settings_check_session_name(given);
	*name = must_strdup(given);
	return client_claim_name(given);
}

/* The child is reaped only once the session has ended it, and read its status too. */
static void check_child(struct job *job)
{
	if (job->ended || process_by_pid(&job->session.tasks, (uint32_t)job->launch.pid) ||
	    waitpid(job->launch.pid, &job->status, WNOHANG) <= 0)
		return;
	job->ended = true;
	shared_error_regain(&job->error);
	job->ended_ns = clock_now_ns(&job->os.clock);
}

static void record(struct job *job, bool nowait)
{
	struct session *session = &job->session;
	bool announced = false;

	while (!job->ended || (session_is_awaited(session) && !job->interrupted && !nowait)) {
		server_step(&job->server);
		check_child(job);
		if (!job->ended)
			shared_error_follow(&job->error, (uint32_t)job->launch.pid);
		if (!session_is_awaited(session) && server_wants_shutdown(&job->server))
			server_finish(&job->server);
		if (job->ended && session->tasks.live_processes && !announced &&
		    clock_now_ns(&job->os.clock) > job->ended_ns + GRACE_NS) {
			char *names = processes_describe(&session->tasks);

			if (job->terminated)
				job->interrupted = true;
			else if (*names)
				say("waiting for %s; Ctrl-C closes the file now", names);
			announced = *names;
			free(names);
		}
	}
}

static int end_like(int status)
{
	sigset_t set;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	/* A core file of ours would take the place of the program's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(status));
	raise(WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	return 128 + WTERMSIG(status);
}

static void follow_targets(struct job *job)
{
	const struct session *session = &job->session;

	while (!job->interrupted && session->tasks.live_processes &&
	       (session_is_awaited(session) || !server_wants_shutdown(&job->server)))
		server_step(&job->server);
}

/* These two return 0 once the recording has begun, and else the exit status. */
static int begin_program(struct job *job)
{
	struct session *session = &job->session;
	bool preloads;

	recorder_property(&session->recording.recorder, PROPERTY_COMMAND, job->launch.command);
	session_launch(session, (uint32_t)job->launch.pid, job->launch.real_path,
		       job->launch.command, &preloads);
	return launch_go(&job->launch, session->name, preloads);
}

/* Ctrl-Z would stop vsperf alone, and a traced server would then wait for it. */
static int begin_targets(struct job *job)
{
	char *text = NULL;
	FILE *out = must_open_text(&text);
	bool is_attached;

	signal(SIGTSTP, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	is_attached = attach_all(&job->session.attacher, &job->targets, out);
	if (is_attached && !job->duration_ns && isatty(STDERR_FILENO))
		fputs("Ctrl-C ends the recording\n", out);
	fclose(out);
	say_lines(text);
	free(text);
	return is_attached ? 0 : EXIT_RECORDING_FAILED;
}

/* Returns 0 if the run's own status is to be passed on. */
static int run_in_session(struct job *job, const struct output *output, bool nowait)
{
	struct session *session = &job->session;
	int code;

	loop_watch(&job->os.loop, &job->signals);
	code = job->targets.all.count ? begin_targets(job) : begin_program(job);
	if (code) {
		server_finish(&job->server);
		output_undo(output);
	} else {
		char *outcome;

		if (job->duration_ns)
			session_end_after(session, job->duration_ns);
		if (job->targets.all.count)
			follow_targets(job);
		else
			record(job, nowait);
		code = server_finish(&job->server) ? 0 : EXIT_RECORDING_FAILED;
		outcome = outcome_describe(session);
		say_lines(outcome);
		free(outcome);
	}
	session_release(session);
	os_release(&job->os);
	return code;
}

/* Fork first: with a copy of the socket, the child would keep a killed monitor's name. */
static void hold_program(struct job *job, const struct arguments *arguments)
{
	int code = launch_find(&job->launch, arguments->words.items);

	if (code)
		exit(code);
	launch_hold(&job->launch, arguments->words.items);
}

static void open_output(struct output *output, const struct job *job, const char *pattern)
{
	uint32_t pid =
		job->targets.all.count ? job->targets.all.items[0] : (uint32_t)job->launch.pid;
	char *program = job->targets.all.count ? procfs_name(pid) : must_strdup(job->launch.path);

	output_open(output, pattern, program, pid);
	free(program);
}

int main(int argc, char **argv)
{
	static struct job job;
	struct session_options settings;
	struct arguments arguments;
	struct output output;
	char *name = NULL;
	int code, listener;

	program_init("vsperf", EXIT_RECORDING_FAILED);
	options_parse(&arguments, &command, argc, argv);
	measure_options_answer_query(&arguments);
	if (!arguments.words.count && !options_find(&arguments, OPTION_ATTACH))
		die("no program given; usage: %s", command.usage);
	if (arguments.words.count && options_find(&arguments, OPTION_ATTACH))
		die("unexpected argument %s; /attach takes no program, and several processes go "
		    "with commas",
		    arguments.words.items[0]);
	settings_read(&settings, &arguments, options_find(&arguments, OPTION_MODE));
	triggers_read(&settings.selection, &arguments);
	settings.probes_all = true;
	job.duration_ns = settings_duration_ns(&arguments);
	targets_read(&job.targets, &arguments, OPTION_ATTACH);
	if (arguments.words.count)
		hold_program(&job, &arguments);
	listener = listen_as(options_value(&arguments, OPTION_SESSION), &name);
	open_output(&output, &job, options_value(&arguments, OPTION_OUTPUT));
	descriptors_close(-1);
	descriptors_silence(STDOUT_FILENO);
	job.signals = (struct watch){ take_signals(), signal_ready, &job };
	if (os_init(&job.os, settings.sampling)) {
		session_init(&job.session, &job.os, &settings, name, output.path, output.fd);
		server_init(&job.server, &job.session, listener);
		code = run_in_session(&job, &output, options_find(&arguments, OPTION_NOWAIT));
	} else {
		output_undo(&output);
		code = EXIT_RECORDING_FAILED;
	}

	output_release(&output);
	launch_release(&job.launch);
	free(job.targets.all.items);
	selection_release(&settings.selection);
	arguments_release(&arguments);
	free(name);
	return code ? code : end_like(job.status);
}
