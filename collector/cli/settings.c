/*
 * Reads the recording options. Those of Visual Studio's collector that we lack are listed too, so
 * as to be refused by name.
 */
#include "collector/cli/settings.h"

enum { MOST_OVERHEAD_PERCENT = 1000 };

#define NO_COUNTERS "vsperf records calls and their times, not counters or events"
#define NO_SAMPLING "vsperf records every call and does not sample; use perf for that"
#define NO_USERS "a session belongs to the user who starts it; run the program as that user"

const struct option_spec recording_options[] = {
	{ "output", OPTION_OUTPUT, ":file",
	  "the file to write; %p is the pid, %h the host, %q{VAR} a variable" },
	{ "module", OPTION_MODULE, ":'glob'",
	  "also probe these system libraries and programs, as in 'libz.*'" },
	{ "maxoverhead", OPTION_MAXOVERHEAD, ":percent",
	  "keep the probes' cost to this share of the program's CPU time, by removing those of the "
	  "busiest small functions" },
	{ "globaloff", OPTION_GLOBALOFF, "", "turn collection off until it is started again" },
	{ "automark", OPTION_AUTOMARK, ":ms", "set a mark named automark this often" },
	{ "console", OPTION_IGNORED, "", NULL },
	{ "crosssession", OPTION_IGNORED, "", NULL },
	{ "cs", OPTION_IGNORED, "", NULL },
	{ "attach", OPTION_REFUSED, "",
	  "start the program with vsperf, or after vsperfcmd /start" },
	{ "counter", OPTION_REFUSED, "", NO_COUNTERS },
	{ "wincounter", OPTION_REFUSED, "", NO_COUNTERS },
	{ "events", OPTION_REFUSED, "", NO_COUNTERS },
	{ "gc", OPTION_REFUSED, "", NO_COUNTERS },
	{ "timer", OPTION_REFUSED, "", NO_SAMPLING },
	{ "pf", OPTION_REFUSED, "", NO_SAMPLING },
	{ "sys", OPTION_REFUSED, "", NO_SAMPLING },
	{ "lineoff", OPTION_REFUSED, "", NO_SAMPLING },
	{ "user", OPTION_REFUSED, "", NO_USERS },
	{ "admin", OPTION_REFUSED, "", NO_USERS },
	{ "targetclr", OPTION_REFUSED, "", "managed code reports its calls through the token API" },
	{ 0 },
};

uint64_t settings_automark_ms(const struct given_option *option)
{
	return option_number(option, strlen(option->value), INT32_MAX);
}

static double read_share(const struct given_option *option)
{
	double percent = option_percent(option, MOST_OVERHEAD_PERCENT);

	if (percent <= 0)
		option_reject(option, "no overhead at all would leave no probes");
	return percent / 100;
}

void settings_read(struct session_options *options, const struct arguments *arguments)
{
	*options = (struct session_options){ 0 };
	selection_read(&options->selection, arguments);
	array_each(option, arguments->options) {
		int id = option->spec->id;

		if (id == OPTION_MODULE)
			array_push(options->selection.modules, option->value);
		else if (id == OPTION_MAXOVERHEAD)
			options->max_overhead = read_share(option);
		else if (id == OPTION_GLOBALOFF)
			options->begins_off = true;
		else if (id == OPTION_AUTOMARK)
			options->automark_ns = settings_automark_ms(option) * NS_PER_MS;
	}
}

void settings_check_session_name(const char *name)
{
	if (strlen(name) > SESSION_NAME_MAX_BYTES)
		die("the session name %s is longer than %d bytes", name, SESSION_NAME_MAX_BYTES);
}

void say_lines(const char *text)
{
	while (*(text += strspn(text, "\n"))) {
		int length = (int)strcspn(text, "\n");

		say("%.*s", length, text);
		text += length;
	}
}
