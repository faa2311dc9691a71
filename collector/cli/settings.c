/*
 * Reads the recording options. Those of Visual Studio's collector that we lack are listed too, so
 * as to be refused by name.
 */
#include "collector/cli/settings.h"

#include "collector/cli/bounds.h"
#include "collector/cli/measure_options.h"
#include "common/units.h"

enum {
	MOST_OVERHEAD_PERCENT = 1000,
	USUAL_INTERVAL_NS = 500000,
	LEAST_INTERVAL_NS = 50000,
	MOST_INTERVAL_NS = 1000000000,
	VISUAL_STUDIO_CYCLES = 10000000,
};

#define NO_COUNTERS \
	"the system's counters and events are not recorded; for a thread's, see /querycounters"
#define NO_USERS                                                                               \
	"a session belongs to the user who starts it; for another user's process, write sudo " \
	"vsperf /attach:pid"
#define NO_MONITOR "the monitor is no program of its own; write vsperfcmd /start:"
#define NO_COVERAGE "compile with --coverage and use gcov"
#define NO_CONTENTION "record a trace with /locks"

const struct option_spec recording_options[] = {
	OPTION_HEADING("The recording"),
	{ "output", OPTION_OUTPUT, ":file",
	  "the file to write; %p is the pid, %h the host, %q{VAR} a variable" },
	{ "file", OPTION_OUTPUT, ":file", NULL },
	{ "attach", OPTION_ATTACH, ":pid|name",
	  "record these running processes, and their children; several go with commas" },
	{ "duration", OPTION_DURATION, ":time",
	  "close the file after so long, as in 30s; programs run on" },
	{ "maxsize", OPTION_MAXSIZE, ":size",
	  "stop before the file outgrows this, as in 500MB; it also stops before the disk is full, "
	  "unless the size is none" },
	OPTION_HEADING("Which functions"),
	{ "managed", OPTION_MANAGED, "",
	  "also record the functions of .NET, Mono and Python programs" },
	{ "module", OPTION_MODULE, ":'glob'",
	  "also probe these system libraries and programs, as in 'libz.*'; with /managed, also "
	  "framework assemblies and standard modules, as in 'System.Linq*' or json" },
	{ "maxoverhead", OPTION_MAXOVERHEAD, ":percent",
	  "keep the probes' cost to this share of the program's CPU time, by removing those of the "
	  "busiest small functions" },
	OPTION_HEADING("Why a call was slow"),
	{ "locks", OPTION_WITH_LOCKS, "",
	  "record who waits for each lock, and which calls hold it meanwhile" },
	{ "allocs", OPTION_WITH_ALLOCS, "",
	  "record what each call allocates, has live at the peak, and never frees" },
	{ "capture", OPTION_WITH_CAPTURE, ":'FuncSpec[@types][;...]'",
	  "record these functions' arguments and results; the file then holds the program's data" },
	{ "counter", OPTION_WITH_COUNTER, ":name[,name]...",
	  "record these by function, as in page-faults or cycles; can be repeated" },
	{ "querycounters", OPTION_QUERYCOUNTERS, "",
	  "list the counters, and whether this machine has each" },
	OPTION_HEADING("The flight recorder"),
	{ "keep", OPTION_KEEP, ":time|size",
	  "hold only the newest part, in memory, and write snapshots of it; as in 10s, 64MB or "
	  "10s,1GB; a time alone is within 256MB" },
	{ "snapshoton", OPTION_SNAPSHOTON, ":'FuncSpec,time'",
	  "write a snapshot when a call takes longer than this; can be repeated" },
	{ "snapshotmark", OPTION_SNAPSHOTMARK, ":mark",
	  "write one at each such mark: an id, or a text in which * is any text" },
	{ "snapshotgap", OPTION_SNAPSHOTGAP, ":time",
	  "the least time between automatic snapshots of one kind; by default 10s" },
	{ "maxsnapshots", OPTION_MAXSNAPSHOTS, ":N",
	  "the most automatic snapshots; by default 10" },
	OPTION_HEADING("Samples"),
	{ "interval", OPTION_INTERVAL, ":time",
	  "take a sample after so much CPU time; by default 500us" },
	{ "timer", OPTION_TIMER, "[:cycles]",
	  "like /interval, but in clock cycles; 10000000 if none is given" },
	{ "sampler", OPTION_SAMPLER, ":{perf|timer}",
	  "where samples come from; by default perf events, if they are allowed" },
	OPTION_HEADING("Turning collection on and off"),
	{ "globaloff", OPTION_GLOBALOFF, "", "turn collection off until it is started again" },
	{ "automark", OPTION_AUTOMARK, ":ms", "set a mark named automark this often" },
	{ "console", OPTION_IGNORED, "", NULL },
	{ "crosssession", OPTION_IGNORED, "", NULL },
	{ "cs", OPTION_IGNORED, "", NULL },
	{ "wincounter", OPTION_REFUSED, "", NO_COUNTERS },
	{ "events", OPTION_REFUSED, "", NO_COUNTERS },
	{ "gc", OPTION_REFUSED, "",
	  "/allocs records native allocations; for .NET's, try dotnet-trace" },
	{ "pf", OPTION_REFUSED, "",
	  "samples are taken by CPU time; for page faults by function, write "
	  "/counter:page-faults" },
	{ "sys", OPTION_REFUSED, "",
	  "samples are taken by CPU time; for calls into the C library, write /libcalls" },
	{ "lineoff", OPTION_IGNORED, "", NULL },
	{ "user", OPTION_REFUSED, "", NO_USERS },
	{ "admin", OPTION_REFUSED, "", NO_USERS },
	{ "driver", OPTION_REFUSED, "", "there is no driver to install or start; leave it out" },
	{ "trace", OPTION_REFUSED, "", NO_MONITOR "trace" },
	{ "sample", OPTION_REFUSED, "", NO_MONITOR "sample" },
	{ "coverage", OPTION_REFUSED, "", NO_COVERAGE },
	{ "concurrency", OPTION_REFUSED, "", NO_CONTENTION },
	{ "u", OPTION_REFUSED, "", OPTION_USE_ICONV },
	{ "targetclr", OPTION_REFUSED, "",
	  "write /managed, which follows whichever runtime the program loads" },
	{ 0 },
};

uint64_t settings_automark_ms(const struct given_option *option)
{
	if (!strcmp(option->value, "0"))
		option_reject(option,
			      "expected a whole number from 1; for no such marks, leave it out");
	return option_number(option, strlen(option->value), INT32_MAX);
}

uint64_t settings_duration_ns(const struct arguments *arguments)
{
	const struct given_option *option = options_find(arguments, OPTION_DURATION);
	uint64_t ns = 0;

	if (option && !time_parse_with_unit(option->value, strlen(option->value), &ns))
		option_reject(option,
			      "expected a time above 0 with its unit, such as 500ms, 30s or 5min");
	return ns;
}

static double read_share(const struct given_option *option)
{
	double percent = option_percent(option, MOST_OVERHEAD_PERCENT);

	if (percent <= 0)
		option_reject(option, "no overhead at all would leave no probes");
	return percent / 100;
}

static uint32_t read_interval(const struct given_option *option)
{
	struct session_clock clock;
	uint64_t ns = 0;

	if (option->spec->id == OPTION_TIMER) {
		clock_init(&clock);
		ns = (uint64_t)(clock.tick_ns *
				(double)(option->value ?
						 option_number(option, strlen(option->value),
							       UINT32_MAX) :
						 VISUAL_STUDIO_CYCLES));
	} else if (!time_parse(option->value, strlen(option->value), &ns)) {
		option_reject(option, "expected a time such as 250us or 2ms");
	}
	if (ns < LEAST_INTERVAL_NS || ns > MOST_INTERVAL_NS)
		option_reject(option, "samples must be from 50 us to 1 s apart");
	return (uint32_t)ns;
}

static void read_sampling(struct session_options *options, const struct arguments *arguments)
{
	static const char *const samplers[] = { "perf", "timer", NULL };
	struct sampling_options *sampling = &options->sampling;

	if (options->mode != MODE_TRACE && options->max_overhead > 0)
		die("/maxoverhead is for a trace; the other modes have no probes to remove");
	if (options->mode == MODE_SAMPLE && options->selection.choices.library_calls)
		die("/libcalls counts calls, which sampling does not; samples show libraries' "
		    "functions without it");
	if (options->mode != MODE_TRACE || options->max_overhead > 0)
		sampling->interval_ns = USUAL_INTERVAL_NS;
	array_each(option, arguments->options) {
		int id = option->spec->id;

		if (id != OPTION_TIMER && id != OPTION_INTERVAL && id != OPTION_SAMPLER)
			continue;
		if (!sampling->interval_ns)
			die("/%s is about samples, which a plain trace does not take; choose the "
			    "mode count or sample",
			    option->spec->name);
		if (id == OPTION_SAMPLER)
			sampling->sampler = SAMPLER_PERF + option_choice(option, samplers);
		else
			sampling->interval_ns = read_interval(option);
	}
	sampling->is_optional = options->mode == MODE_TRACE && sampling->sampler == SAMPLER_ANY;
}

static _Noreturn void refuse_mode(const struct given_option *mode, const char *instead)
{
	die("/%s:%s is not supported here: %s; for a profile, write /%s%s", mode->spec->name,
	    mode->value, instead, mode->spec->name, mode->spec->form);
}

void settings_read(struct session_options *options, const struct arguments *arguments,
		   const struct given_option *mode)
{
	static const char *const modes[] = { "trace", "count", "sample", NULL };

	if (mode && !strcasecmp(mode->value, "coverage"))
		refuse_mode(mode, NO_COVERAGE);
	if (mode && !strncasecmp(mode->value, "concurrency", strlen("concurrency")))
		refuse_mode(mode, NO_CONTENTION);
	*options = (struct session_options){ .mode = option_choice(mode, modes) };
	selection_read(&options->selection, arguments);
	array_each(option, arguments->options) {
		int id = option->spec->id;

		if (id == OPTION_MODULE)
			array_push(options->selection.modules, option->value);
		else if (id == OPTION_MANAGED)
			options->selection.takes_managed = true;
		else if (id == OPTION_MAXOVERHEAD)
			options->max_overhead = read_share(option);
		else if (id == OPTION_GLOBALOFF)
			options->begins_off = true;
		else if (id == OPTION_AUTOMARK)
			options->automark_ns = settings_automark_ms(option) * NS_PER_MS;
	}
	read_sampling(options, arguments);
	bounds_read(options, arguments);
	measure_options_read(options, arguments);
}

void settings_check_session_name(const char *name)
{
	if (strlen(name) > SESSION_NAME_MAX_BYTES)
		die("the session name %s is longer than %d bytes", name, SESSION_NAME_MAX_BYTES);
}
