/*
 * vsperfcmd: starts, steers and ends a standing session. The whole line is checked before any of it
 * is done. Then come /start, /waitstart, the controls and marks as given, /attach, /launch,
 * /duration, /snapshot, /status, /detach and /shutdown.
 */
#include "collector/cli/client.h"
#include "collector/cli/daemon.h"
#include "collector/cli/measure_options.h"
#include "collector/cli/settings.h"
#include "collector/cli/targets.h"
#include "collector/monitor/os/launch.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	OPTION_START = OPTION_FIRST_OWN,
	OPTION_LAUNCH,
	OPTION_ARGS,
	OPTION_WAITSTART,
	OPTION_SHUTDOWN,
	OPTION_DETACH,
	OPTION_SNAPSHOT,
	OPTION_STATUS,
	OPTION_SESSION,
	OPTION_GLOBALON,
	OPTION_PROCESSON,
	OPTION_PROCESSOFF,
	OPTION_THREADON,
	OPTION_THREADOFF,
	OPTION_MARK,
};

enum { POLL_MS = 10, QUIET_WAIT_MS = 200, MAX_SECONDS = 2000000 };

static const struct option_spec options[] = {
	OPTION_HEADING("The session"),
	{ "start", OPTION_START, ":{trace|count|sample}",
	  "start a session in that mode, and return once it is ready" },
	{ "launch", OPTION_LAUNCH, ":program", "start a program in the session" },
	{ "args", OPTION_ARGS, ":\"words\"", "its arguments, split as a shell would, unexpanded" },
	{ "waitstart", OPTION_WAITSTART, "[:seconds]", "wait until the session is ready" },
	{ "shutdown", OPTION_SHUTDOWN, "[:seconds]",
	  "wait for the recorded processes to end, then close the file; after the time-out, "
	  "exit 2 and leave the session open" },
	{ "detach", OPTION_DETACH, "", "stop collecting; programs run on and are not waited for" },
	{ "detach", OPTION_REFUSED, ":pid",
	  "/processoff:pid stops collecting in one process, and a bare /detach lets go of all" },
	{ "snapshot", OPTION_SNAPSHOT, "", "write what /keep holds to the next numbered file" },
	{ "status", OPTION_STATUS, "", "list the processes and threads, and what is on" },
	{ "session", OPTION_SESSION, ":name|pid",
	  "which session; by default $VSPERF_SESSION, or else the one named default" },
	OPTION_HEADING("Turning collection on and off"),
	{ "globalon", OPTION_GLOBALON, "", "turn collection on" },
	{ "processon", OPTION_PROCESSON, ":pid", "turn it on for one process" },
	{ "processoff", OPTION_PROCESSOFF, ":pid", "turn it off for one process" },
	{ "threadon", OPTION_THREADON, ":tid", "turn it on for one thread" },
	{ "threadoff", OPTION_THREADOFF, ":tid", "turn it off for one thread" },
	{ "mark", OPTION_MARK, ":id[,text]", "set a mark, even while collection is off" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperfcmd options",
	.description = "Starts, steers and ends a session that programs join by themselves:\n\n"
		       "  vsperfcmd /start:trace /output:app.vsp\n"
		       "  ./app\n"
		       "  vsperfcmd /shutdown",
	.tables = { options, recording_options, selection_options },
};

/* What the command line asks for, checked and ready to be done. */
struct agenda {
	struct arguments arguments;
	struct session_options settings;
	ARRAY(struct request) requests;
	struct words words; /* of the program to launch */
	struct launch launch;
	struct ids targets; /* to attach to */
	uint64_t duration_ns;
	int waitstart_ms, shutdown_ms;
	char *session;
};

static bool has(const struct agenda *agenda, int id)
{
	return options_find(&agenda->arguments, id);
}

static int timeout_ms(const struct agenda *agenda, int id)
{
	const struct given_option *option = options_find(&agenda->arguments, id);
	double seconds;
	char *end;

	if (!option || !option->value)
		return -1;
	seconds = strtod(option->value, &end);
	if (*end || !(seconds >= 0 && seconds <= MAX_SECONDS))
		option_reject(option, "expected a number of seconds");
	return (int)(seconds * 1000);
}

static void read_mark(const struct given_option *option, struct request *request)
{
	size_t length = strcspn(option->value, ","), characters = 0, bytes = 0;
	const char *text = option->value + length + (option->value[length] == ',');

	request->head.type = REQUEST_MARK;
	request->number = option_number(option, length, INT64_MAX);
	for (; text[bytes] && bytes < REQUEST_TEXT_BYTES - 1; bytes++)
		if ((text[bytes] & 0xc0) != 0x80 && characters++ == MARK_MAX_CHARACTERS)
			break;
	if (text[bytes])
		say("warning: the mark's text was cut to %d characters", MARK_MAX_CHARACTERS);
	memcpy(request->text, text, bytes);
}

static void add_request(struct agenda *agenda, const struct given_option *option)
{
	int id = option->spec->id;
	struct request request = { .on = id == OPTION_GLOBALON || id == OPTION_PROCESSON ||
					 id == OPTION_THREADON };

	if (id == OPTION_GLOBALON || id == OPTION_GLOBALOFF) {
		request.head.type = REQUEST_GLOBAL;
	} else if (id >= OPTION_PROCESSON && id <= OPTION_THREADOFF) {
		request.head.type = id <= OPTION_PROCESSOFF ? REQUEST_PROCESS : REQUEST_THREAD;
		request.number = option_number(option, strlen(option->value), INT32_MAX);
	} else if (id == OPTION_AUTOMARK) {
		request.head.type = REQUEST_AUTOMARK;
		request.number = settings_automark_ms(option);
	} else if (id == OPTION_MARK) {
		read_mark(option, &request);
	} else {
		return;
	}
	array_push(agenda->requests, request);
}

static void prepare_launch(struct agenda *agenda)
{
	const struct given_option *args = options_find(&agenda->arguments, OPTION_ARGS);
	const char *program = options_value(&agenda->arguments, OPTION_LAUNCH), *fault;

	if (args && !program)
		die("/args goes with /launch:program");
	if (!program)
		return;
	/* As in Visual Studio, a bare name may be a program in the current directory. */
	words_add(&agenda->words, "%s%s",
		  !strchr(program, '/') && !access(program, X_OK) ? "./" : "", program);
	fault = args ? words_split(&agenda->words, args->value) : NULL;
	if (fault)
		option_reject(args, fault);
	if (launch_find(&agenda->launch, agenda->words.all.items))
		exit(EXIT_COULD_NOT);
}

static void make_agenda(struct agenda *agenda)
{
	const struct arguments *arguments = &agenda->arguments;
	const struct given_option *start = options_find(arguments, OPTION_START);

	if (arguments->words.count)
		die("unexpected argument %s; to start a program, write /launch:program",
		    arguments->words.items[0]);
	if (arguments->options.count == has(agenda, OPTION_SESSION))
		die("nothing to do; vsperfcmd /? lists the options");
	array_each(option, arguments->options) {
		if (!start && option->spec->id <= OPTION_WITH_COUNTER)
			die("/%s goes with /start:trace, /start:count or /start:sample, in the "
			    "same command",
			    option->spec->name);
		add_request(agenda, option);
	}
	settings_read(&agenda->settings, arguments, start);
	agenda->settings.flight.is_standing = true;
	agenda->waitstart_ms = timeout_ms(agenda, OPTION_WAITSTART);
	agenda->shutdown_ms = timeout_ms(agenda, OPTION_SHUTDOWN);
	agenda->session = start && has(agenda, OPTION_SESSION) ?
				  must_strdup(options_value(arguments, OPTION_SESSION)) :
				  client_resolve(options_value(arguments, OPTION_SESSION));
	settings_check_session_name(agenda->session);
	agenda->duration_ns = settings_duration_ns(arguments);
	targets_read(&agenda->targets, arguments, OPTION_ATTACH);
	prepare_launch(agenda);
}

static int reach_session(const struct agenda *agenda)
{
	int fd = client_connect(agenda->session);

	for (int waited_ms = 0; fd < 0 && has(agenda, OPTION_WAITSTART) &&
				(agenda->waitstart_ms < 0 || waited_ms < agenda->waitstart_ms);
	     waited_ms += agenda->waitstart_ms < 0 ? 0 : POLL_MS) {
		usleep(POLL_MS * 1000);
		fd = client_connect(agenda->session);
	}
	if (fd < 0)
		die("the session %s is not running; start one with /start:trace /output:file, or "
		    "name another with /session:",
		    agenda->session);
	return fd;
}

static void launch(struct agenda *agenda, int fd)
{
	struct request request = { .head.type = REQUEST_LAUNCH };
	char *reply;

	launch_hold(&agenda->launch, agenda->words.all.items);
	request.number = (uint64_t)agenda->launch.pid;
	snprintf(request.text, sizeof(request.text), "%s", agenda->launch.real_path);
	snprintf(request.command, sizeof(request.command), "%s", agenda->launch.command);
	reply = client_ask(fd, &request);
	if (launch_go(&agenda->launch, agenda->session, strcmp(reply, LAUNCH_PLAINLY) != 0))
		exit(EXIT_COULD_NOT);
	free(reply);
	say("started %s as process %d", agenda->launch.path, agenda->launch.pid);
}

/* In as many requests as the list takes. */
static void attach(const struct ids *targets, int fd)
{
	for (size_t next = 0; next < targets->all.count;) {
		struct request request = { .head.type = REQUEST_ATTACH };
		char *outcome;

		for (size_t size = 0; next < targets->all.count &&
				      size < sizeof(request.text) - sizeof("4294967295 ");)
			size += (size_t)snprintf(request.text + size, sizeof(request.text) - size,
						 "%u ", targets->all.items[next++]);
		outcome = client_ask(fd, &request);
		say_lines(outcome);
		free(outcome);
	}
}

static void take_snapshot(int fd)
{
	char *outcome;

	free(client_ask(fd, &(struct request){ .head.type = REQUEST_SNAPSHOT }));
	client_receive(fd, -1, &outcome);
	say_lines(outcome);
	free(outcome);
}

static void print_status(int fd)
{
	char *text = client_ask(fd, &(struct request){ .head.type = REQUEST_STATUS }), *rest;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *clean = must(text_clean(line, TEXT_TERMINAL));

		puts(clean);
		free(clean);
	}
	free(text);
}

static void shut_down(int fd, int limit_ms)
{
	char *names = client_ask(fd, &(struct request){ .head.type = REQUEST_SHUTDOWN }), *outcome;

	/* With no process left, the limit does not apply: the file is being closed already. */
	if (!*names)
		limit_ms = -1;
	if (!client_receive(fd,
			    limit_ms >= 0 && limit_ms < QUIET_WAIT_MS ? limit_ms : QUIET_WAIT_MS,
			    &outcome)) {
		if (*names)
			say("waiting for %s", names);
		if (limit_ms >= 0)
			limit_ms = limit_ms > QUIET_WAIT_MS ? limit_ms - QUIET_WAIT_MS : 0;
		if (!client_receive(fd, limit_ms, &outcome))
			die("timed out; the session stays open, and /detach /shutdown ends it now");
	}
	say_lines(outcome);
	free(outcome);
	free(names);
}

static void start(struct agenda *agenda)
{
	char *target = agenda->targets.all.count ? procfs_name(agenda->targets.all.items[0]) : NULL;

	daemon_start(&agenda->settings, agenda->session,
		     options_value(&agenda->arguments, OPTION_OUTPUT),
		     agenda->launch.path ? agenda->launch.path : target);
	free(target);
}

static void carry_out(struct agenda *agenda)
{
	int fd;

	if (has(agenda, OPTION_START))
		start(agenda);
	fd = reach_session(agenda);
	array_each(request, agenda->requests)
		free(client_ask(fd, request));
	attach(&agenda->targets, fd);
	if (has(agenda, OPTION_LAUNCH))
		launch(agenda, fd);
	if (agenda->duration_ns)
		free(client_ask(fd, &(struct request){ .head.type = REQUEST_DURATION,
						       .number = agenda->duration_ns }));
	if (has(agenda, OPTION_SNAPSHOT))
		take_snapshot(fd);
	if (has(agenda, OPTION_STATUS))
		print_status(fd);
	if (has(agenda, OPTION_DETACH))
		free(client_ask(fd, &(struct request){ .head.type = REQUEST_DETACH }));
	if (has(agenda, OPTION_SHUTDOWN))
		shut_down(fd, agenda->shutdown_ms);
	close(fd);
}

int main(int argc, char **argv)
{
	static struct agenda agenda;

	program_init("vsperfcmd", EXIT_COULD_NOT);
	options_parse(&agenda.arguments, &command, argc, argv);
	measure_options_answer_query(&agenda.arguments);
	make_agenda(&agenda);
	carry_out(&agenda);

	free(agenda.session);
	free(agenda.requests.items);
	free(agenda.targets.all.items);
	launch_release(&agenda.launch);
	words_release(&agenda.words);
	selection_release(&agenda.settings.selection);
	arguments_release(&agenda.arguments);
	return program_finish(EXIT_DONE);
}
