/* vsperfreport: turns a command line into a query, and its profile into text or files. */
#include "common/options.h"
#include "common/outfile.h"
#include "common/program.h"
#include "common/text.h"
#include "report/destination.h"
#include "report/output/formats.h"
#include "report/output/warnings.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { OPTION_SUMMARY, OPTION_XML, OPTION_OUTPUT, OPTION_STARTMARK, OPTION_ENDMARK, OPTION_RAW };
enum { ALL_TABLES = (1 << TABLES) - 1, MAX_JOBS = 256 };

static const struct option_spec options[] = {
	{ "summary", OPTION_SUMMARY, "[:table[,table]]",
	  "a summary to read, which is the default; or these tables as CSV: function, calltree, "
	  "all" },
	{ "xml", OPTION_XML, "", "XML instead of CSV; with a bare /summary, every table" },
	{ "output", OPTION_OUTPUT, ":path",
	  "a directory, a .csv or .xml file, a prefix for the files, or - for standard output" },
	{ "startmark", OPTION_STARTMARK, ":mark",
	  "begin at each such mark: an id, or a text in which * is any text; #n after it picks "
	  "the nth" },
	{ "endmark", OPTION_ENDMARK, ":mark", "and end at the next such mark" },
	{ "raw", OPTION_RAW, "", "leave the probes' overhead in the times" },
	{ "packsymbols", OPTION_IGNORED, "", NULL },
	{ "console", OPTION_IGNORED, "", NULL },
	{ "crosssession", OPTION_IGNORED, "", NULL },
	{ "filterfile", OPTION_REFUSED, "",
	  "put the options in a file, one a line, and pass @file" },
	{ "clearpackedsymbols", OPTION_REFUSED, "", "names are a part of every .vsp" },
	{ "userrulesdir", OPTION_REFUSED, "", "check the numbers in /summary /xml instead" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperfreport file.vsp [options]",
	.description =
		"Reports on a trace that vsperf or vsperfcmd has recorded. Tables go to files,\n"
		"whose paths are printed. The exit status is 3 if the trace is damaged or\n"
		"unfinished.",
	.tables = { options },
};

struct job {
	const char *input;
	struct query query;
	struct destination destination;
	unsigned tables; /* a bit for each; none for the text summary */
	bool xml, one_document;
};

static unsigned read_tables(const struct given_option *option)
{
	unsigned chosen = 0;

	for (const char *at = option->value; at;) {
		size_t length = strcspn(at += strspn(at, " "), ", ");
		unsigned named = length == 3 && !strncasecmp(at, "all", 3) ? ALL_TABLES : 0;

		for (int i = 0; i < TABLES; i++)
			if (length == strlen(tables[i].word) &&
			    !strncasecmp(at, tables[i].word, length))
				named = 1U << i;
		at += length + strspn(at + length, " ");
		if (!named || (*at && *at != ','))
			option_reject(option, "the tables are function, calltree and all");
		chosen |= named;
		at = *at ? at + 1 : NULL;
	}
	return chosen;
}

static void choose_output(struct job *job, const struct arguments *arguments)
{
	const char *output = options_value(arguments, OPTION_OUTPUT);
	bool one_place, several;

	array_each(option, arguments->options)
		if (option->spec->id == OPTION_SUMMARY)
			job->tables |= read_tables(option);
	destination_init(&job->destination, output, job->input);
	one_place = job->destination.kind != TO_PREFIX;
	job->xml =
		options_find(arguments, OPTION_XML) || (one_place && has_extension(output, "xml"));
	if (job->xml && one_place && has_extension(output, "csv"))
		die("/xml cannot be written to %s; end the name in .xml", output);

	job->one_document = job->xml && (!job->tables || one_place);
	if (!job->tables && job->xml)
		job->tables = ALL_TABLES;
	if (!job->tables && output && job->destination.kind != TO_STANDARD_OUTPUT)
		job->tables = 1U << TABLE_FUNCTION;
	several = job->tables & (job->tables - 1);
	if (several && one_place && !job->xml)
		die("several CSV tables cannot share one file; give /output a directory or a "
		    "prefix");
}

static uint32_t workers_wanted(void)
{
	const char *value = getenv("VSPERF_JOBS");
	unsigned long jobs = value ? strtoul(value, NULL, 10) : 0;

	return jobs < MAX_JOBS ? (uint32_t)jobs : MAX_JOBS;
}

static void read_job(struct job *job, const struct arguments *arguments)
{
	if (!arguments->words.count)
		die("no file given; usage: %s", command.usage);
	if (arguments->words.count > 1)
		die("one file at a time: both %s and %s were given", arguments->words.items[0],
		    arguments->words.items[1]);
	*job = (struct job){ .input = arguments->words.items[0] };
	choose_output(job, arguments);
	job->query = (struct query){
		.start_mark = options_value(arguments, OPTION_STARTMARK),
		.end_mark = options_value(arguments, OPTION_ENDMARK),
		.grouping = job->tables ? GROUP_BY_NAME : GROUP_BY_LABEL,
		.phases = job->tables ? 0 : SUMMARY_PHASES,
		.workers = workers_wanted(),
		.raw = options_find(arguments, OPTION_RAW),
		.extremes = job->tables,
	};
}

struct meter {
	time_t started;
	uint64_t shown_percent; /* plus 1; 0 until it has been shown */
};

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
	struct meter *meter = context;
	uint64_t percent = share_of(done, total) / 100;

	if (percent + 1 != meter->shown_percent && time(NULL) > meter->started + 1) {
		fprintf(stderr, "\rreading: %3u%%", (unsigned)percent);
		meter->shown_percent = percent + 1;
	}
	return true;
}

static void check_mark(const struct job *job, const struct trace *trace, const char *spec)
{
	static char *message;

	if (!spec || marks_picked(trace, spec))
		return;
	message = describe_missing_mark(trace, spec);
	die("%s: %s", job->input, message);
}

static struct profile *analyse(const struct job *job, const struct trace *trace)
{
	struct meter meter = { .started = time(NULL) };
	struct progress progress = { isatty(STDERR_FILENO) ? show_progress : NULL, &meter };
	struct profile *profile;
	struct vsp_error error;
	enum vsp_status status;

	check_mark(job, trace, job->query.start_mark);
	check_mark(job, trace, job->query.end_mark);
	status = profile_run(&profile, trace, &job->query, progress, &error);
	if (meter.shown_percent)
		fputs("\r             \r", stderr);
	if (status)
		die("%s: %s", job->input, error.message);
	return profile;
}

static void write_file(const struct job *job, const struct profile *profile, const char *name,
		       unsigned chosen)
{
	char *path = destination_path(&job->destination, name, job->xml);
	FILE *out;

	outfile_check_apart(path, job->input);
	out = outfile_open(path);
	if (job->xml)
		xml_write(out, profile, chosen);
	else
		csv_write(out, profile, &tables[__builtin_ctz(chosen)]);
	outfile_commit();
	if (out != stdout) {
		char *shown = isatty(STDOUT_FILENO) ? must(text_clean(path, TEXT_TERMINAL)) : NULL;

		puts(shown ? shown : path);
		free(shown);
	}
	free(path);
}

static void write_tables(const struct job *job, const struct profile *profile)
{
	struct warnings warnings;

	warnings_init(&warnings, profile);
	array_each(line, warnings.lines)
		say("%s: warning: %s", job->input, *line);
	warnings_release(&warnings);
	if (job->one_document)
		write_file(job, profile, "Summary", job->tables);
	for (int i = 0; i < TABLES && !job->one_document; i++)
		if (job->tables >> i & 1)
			write_file(job, profile, tables[i].name, 1U << i);
}

int main(int argc, char **argv)
{
	struct arguments arguments;
	struct profile *profile;
	struct vsp_error error;
	struct trace *trace;
	struct job job;
	int code;

	program_init("vsperfreport", EXIT_COULD_NOT);
	options_parse(&arguments, &command, argc, argv);
	read_job(&job, &arguments);
	if (trace_open(&trace, job.input, &error))
		die("%s: %s", job.input, error.message);
	profile = analyse(&job, trace);
	if (job.tables)
		write_tables(&job, profile);
	else
		summary_write(stdout, profile, job.input);
	code = profile->faults.count ? EXIT_INCOMPLETE : EXIT_DONE;

	profile_free(profile);
	trace_close(trace);
	destination_release(&job.destination);
	arguments_release(&arguments);
	return program_finish(code);
}
