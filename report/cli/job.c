/* An option that could have no effect is refused, so that nobody relies on it. */
#include "report/cli/job.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { ALL_TABLES = (1 << SUMMARY_TABLES) - 1 };

#define TABLE_WORDS \
	"function, calltree, callercallee, module, process, thread, mark, header and all"
#define SORT_WORDS "total, own, cpu, waiting, calls, mean, median, p90, p99, max and name"

static const struct option_spec options[] = {
	{ "summary", OPTION_SUMMARY, "[:table[,table]]",
	  "a summary to read, which is the default; or as CSV, any of " TABLE_WORDS },
	{ "tree", OPTION_TREE, "", "print the call tree" },
	{ "functions", OPTION_FUNCTIONS, "",
	  "print the functions, with percentiles of their calls" },
	{ "callers", OPTION_CALLERS, ":'FuncSpec'",
	  "print the callers and callees of these functions" },
	{ "slowest", OPTION_SLOWEST, ":'FuncSpec'", "print their slowest calls" },
	{ "groups", OPTION_GROUPS, "",
	  "print the groups of processes and threads, with their members" },
	{ "printmarks", OPTION_PRINTMARKS, "", "print the marks" },
	{ "removed", OPTION_REMOVED, "", "print the functions whose probes /maxoverhead removed" },
	{ "top", OPTION_TOP, ":N", "print only so many rows; in the tree, below each row" },
	{ "sort", OPTION_SORT, ":column", "order them by one of " SORT_WORDS },
	{ "depth", OPTION_DEPTH, ":N", "print only so many levels of the tree" },
	{ "threshold", OPTION_THRESHOLD, ":percent",
	  "leave out rows with less of the total; in the tree, by default 0.5" },
	{ "calltrace", OPTION_CALLTRACE, "", "write every entry, exit and mark in order of time" },
	{ "summaryfile", OPTION_SUMMARYFILE, "",
	  "write a small .vsps, to be read in place of the trace" },
	{ "excludefile", OPTION_EXCLUDEFILE, "",
	  "write those removed functions as a .exclude file, for vsperf @file" },
	{ "slices", OPTION_SLICES, ":budget.xml",
	  "in that .vsps, keep each slice that this budget names" },
	{ "diff", OPTION_DIFF, "",
	  "compare two files, the old and the new; with /output or /xml, as a table" },
	{ "difftable", OPTION_DIFFTABLE, ":{function|module|calltree}", "what to compare" },
	{ "diffcolumn", OPTION_DIFFCOLUMN, ":column",
	  "by which of calls, total, own, totalcpu and cpu" },
	{ "diffthreshold", OPTION_DIFFTHRESHOLD, ":percent",
	  "leave out rows that have changed by less" },
	{ "querydifftables", OPTION_QUERYDIFFTABLES, "", "list those tables and columns" },
	{ "budget", OPTION_BUDGET, ":budget.xml",
	  "check the limits in this file, and exit 1 on a breach" },
	{ "baseline", OPTION_BASELINE, ":file",
	  "the old .vsp or .vsps, for /budget or /diff; can be repeated" },
	{ "median", OPTION_MEDIAN, "",
	  "each file and each baseline is a run of its own; check their medians" },
	{ "junit", OPTION_JUNIT, ":file", "write the checks as JUnit XML too" },
	{ "markdown", OPTION_MARKDOWN, ":file", "write the checks as Markdown too" },
	{ "export", OPTION_EXPORT, ":{folded|callgrind|pprof|chrome|flamegraph}",
	  "write a file for another tool, or an SVG" },
	{ "weight", OPTION_WEIGHT, ":{elapsed|cpu|calls}",
	  "what the width of an exported stack stands for" },
	{ "xml", OPTION_XML, "", "XML instead of CSV; with a bare /summary, every table" },
	{ "csv", OPTION_CSV, ":ide", "CSV as Visual Studio's window exports it, in milliseconds" },
	{ "u", OPTION_UTF16, "", "write CSV and text as UTF-16" },
	{ "output", OPTION_DESTINATION, ":path",
	  "a directory, a file with its extension, a prefix for the files, or - for standard "
	  "output" },
	{ "packsymbols", OPTION_IGNORED, "", NULL },
	{ "console", OPTION_IGNORED, "", NULL },
	{ "crosssession", OPTION_IGNORED, "", NULL },
	{ "filterfile", OPTION_REFUSED, "",
	  "put the options in a file, one a line, and pass @file" },
	{ "clearpackedsymbols", OPTION_REFUSED, "", "names are a part of every .vsp" },
	{ "userrulesdir", OPTION_REFUSED, "", "put limits in a file, and check them with /budget" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperfreport file... [options]",
	.description =
		"Reports on traces recorded by vsperf or vsperfcmd; several make one report.\n"
		"Tables go to files, whose paths are printed. The exit status is 1 if a budget is\n"
		"not met, and 3 if a trace is damaged or unfinished.",
	.tables = { options, cut_options, request_options },
};

static unsigned read_tables(const struct given_option *option)
{
	unsigned chosen = 0;

	for (const char *at = option->value; at;) {
		size_t length = strcspn(at += strspn(at, " "), ", ");
		unsigned named = length == 3 && !strncasecmp(at, "all", 3) ? ALL_TABLES : 0;

		for (int i = 0; i < SUMMARY_TABLES; i++)
			if (length == strlen(tables[i].word) &&
			    !strncasecmp(at, tables[i].word, length))
				named = 1U << i;
		at += length + strspn(at + length, " ");
		if (!named || (*at && *at != ','))
			option_reject(option, "the tables are " TABLE_WORDS);
		chosen |= named;
		at = *at ? at + 1 : NULL;
	}
	return chosen;
}

static const struct given_option *given(const struct job *job, int id)
{
	return options_find(&job->arguments, id);
}

/* The option, which is refused unless it has something to act on. */
static const struct given_option *given_for(const struct job *job, int id, bool applies,
					    const char *needed)
{
	const struct given_option *option = given(job, id);

	if (option && !applies)
		die("/%s goes with %s", option->spec->name, needed);
	return option;
}

static uint64_t read_count(const struct given_option *option)
{
	return option ? option_number(option, strlen(option->value), INT32_MAX) : 0;
}

static void read_printing(struct job *job)
{
	const struct given_option *top, *sort, *depth, *threshold;
	bool has_rows;

	job->marks = given(job, OPTION_PRINTMARKS);
	job->groups = given(job, OPTION_GROUPS);
	job->removed = given(job, OPTION_REMOVED);
	job->tree = given(job, OPTION_TREE);
	job->functions = given(job, OPTION_FUNCTIONS);
	job->callers = given(job, OPTION_CALLERS);
	job->slowest = given(job, OPTION_SLOWEST);
	has_rows = job->tree || job->functions || job->callers;
	top = given_for(job, OPTION_TOP, has_rows || job->slowest || job->groups,
			"/tree, /functions, /callers, /slowest or /groups");
	sort = given_for(job, OPTION_SORT, has_rows, "/tree, /functions or /callers");
	depth = given_for(job, OPTION_DEPTH, job->tree, "/tree");
	threshold = given_for(job, OPTION_THRESHOLD, has_rows, "/tree, /functions or /callers");
	job->print = (struct print_options){
		.sort = sort ? measure_named(sort->value) : NULL,
		.top = read_count(top),
		.depth = read_count(depth),
		.threshold = threshold ? (uint64_t)(option_percent(threshold, 100) * 100 + 0.5) : 0,
		.has_threshold = threshold,
	};
	if (sort && !job->print.sort)
		option_reject(sort, "the columns are " SORT_WORDS);
	if (sort && job->print.sort->column.quantity == QUANTITY_PERCENTILE &&
	    (job->tree || job->callers))
		option_reject(sort, "only /functions has percentiles");
}

/* A bare /summary, or no option at all, is text unless it is sent to a file. */
static void choose_tables(struct job *job, const char *output)
{
	bool is_bare = false, to_files = output && job->destination.kind != TO_STANDARD_OUTPUT;

	array_each(option, job->arguments.options) {
		if (option->spec->id == OPTION_SUMMARY)
			job->tables |= read_tables(option);
		is_bare |= option->spec->id == OPTION_SUMMARY && !option->value;
	}
	job->tables |= (unsigned)(given(job, OPTION_CALLTRACE) != NULL) << TABLE_CALL_TRACE;
	is_bare |= !job->tables && !job->summary_file && !job->exclude_file && !job->marks &&
		   !job_prints_rows(job);
	job->one_document = job->xml && (is_bare || job->destination.kind != TO_PREFIX);
	if (is_bare && job->xml)
		job->tables |= ALL_TABLES;
	else if (is_bare && (to_files || given(job, OPTION_CSV)))
		job->tables |= 1U << TABLE_FUNCTION;
	else
		job->summary = is_bare;
}

static void check_files(const struct job *job, const char *output)
{
	bool one_place = job->destination.kind != TO_PREFIX;
	bool has_text = job->summary || job->marks || job_prints_rows(job);

	if (job->xml && one_place && has_extension(output, "csv"))
		die("/xml cannot be written to %s; end the name in .xml", output);
	if (one_place && job->tables && has_extension(output, "vsps"))
		die("tables cannot be written to %s; a .vsps is made by /summaryfile", output);
	if (one_place && job->summary_file &&
	    (job->tables || has_extension(output, "csv") || has_extension(output, "xml")))
		die("a .vsps needs a file of its own; give /output a directory, a prefix, or a "
		    "name that ends in .vsps");
	if (one_place &&
	    (job->exclude_file ? job->tables || job->summary_file ||
					 (has_text && job->destination.kind == TO_STANDARD_OUTPUT) :
				 has_extension(output, "exclude")))
		die("a .exclude is made by /excludefile, and needs a file of its own");
	if (job->tables & (job->tables - 1) && one_place && !job->xml)
		die("several CSV tables cannot share one file; give /output a directory or a "
		    "prefix");
	if (job->destination.kind == TO_STANDARD_OUTPUT && has_text &&
	    (job->tables || job->summary_file))
		die("text and a table cannot share standard output; give /output a directory or a "
		    "prefix");
	if (output && job->destination.kind != TO_STANDARD_OUTPUT && !job->tables &&
	    !job->summary_file && !job->exclude_file)
		die("/output is for tables; text goes to standard output, which the shell can "
		    "redirect");
}

static void read_destination(struct job *job, const char *output)
{
	destination_init(&job->destination, output, job->arguments.words.items[0]);
	job->xml = given(job, OPTION_XML) ||
		   (job->destination.kind != TO_PREFIX && has_extension(output, "xml"));
}

static void read_encoding(struct job *job)
{
	static const char *const dialects[] = { "plain", "ide", NULL };

	given_for(job, OPTION_XML, job->tables, "/summary or /calltrace");
	job->dialect = option_choice(given_for(job, OPTION_CSV, job->tables && !job->xml,
					       "tables that are written as CSV"),
				     dialects);
	job->utf16 = given_for(job, OPTION_UTF16, !job->xml, "CSV and text; XML is always UTF-8");
}

static void read_files(struct job *job)
{
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	read_destination(job, output);
	job->summary_file = given(job, OPTION_SUMMARYFILE);
	job->exclude_file = given(job, OPTION_EXCLUDEFILE);
	choose_tables(job, output);
	check_files(job, output);
	read_encoding(job);
}

static void read_tables_job(struct job *job)
{
	static const int narrowing[] = { OPTION_PROCESS, OPTION_THREAD, OPTION_GROUPBY,
					 OPTION_BYTHREAD };

	read_printing(job);
	read_files(job);
	given_for(job, OPTION_SLICES, job->summary_file, "/summaryfile");
	for (size_t i = 0; i < COUNT_OF(narrowing); i++)
		given_for(job, narrowing[i], !job->summary_file,
			  "reading a .vsps, not with /summaryfile, which keeps every process and "
			  "thread");
}

static void read_diff_job(struct job *job)
{
	const struct given_option *threshold = given(job, OPTION_DIFFTHRESHOLD);
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	read_destination(job, output);
	job->tables = (unsigned)(output || job->xml || given(job, OPTION_CSV)) << TABLE_DIFF;
	check_files(job, output);
	read_encoding(job);
	job->print = (struct print_options){
		.top = read_count(
			given_for(job, OPTION_TOP, !job->tables, "text; a table has every row")),
		.depth = read_count(
			given_for(job, OPTION_DEPTH, !job->tables, "text; a table has every row")),
		.threshold =
			threshold ? (uint64_t)(option_percent(threshold, 1000000) * 100 + 0.5) : 0,
	};
}

/* Other tools give their files many endings, so any name with a dot is taken as it is. */
static void read_export_job(struct job *job)
{
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	read_destination(job, output);
	if (output && job->destination.kind == TO_PREFIX && !job->destination.directory &&
	    strchr(path_base_name(output), '.'))
		job->destination.kind = TO_ONE_FILE;
}

static void check_gate_job(const struct job *job)
{
	const char *junit = options_value(&job->arguments, OPTION_JUNIT);
	const char *markdown = options_value(&job->arguments, OPTION_MARKDOWN);

	if (junit && markdown && !strcmp(junit, markdown))
		die("/junit and /markdown cannot share one file");
	array_each(option, job->arguments.options)
		if (option->spec->id == OPTION_BUDGET && option != given(job, OPTION_BUDGET))
			die("only one /budget can be checked at a time");
}

#define BIT(option) (UINT64_C(1) << OPTION_##option)
#define CHOOSING ((UINT64_C(1) << OPTION_AFTER_REQUEST) - 1)
#define DIFFING (BIT(DIFFTHRESHOLD) | BIT(DIFFTABLE) | BIT(DIFFCOLUMN) | BIT(BASELINE))
#define GATING (BIT(BASELINE) | BIT(MEDIAN) | BIT(JUNIT) | BIT(MARKDOWN))
#define WRITING (BIT(XML) | BIT(CSV) | BIT(UTF16) | BIT(DESTINATION))

/* The option that asks for each kind of job, and the others that it takes. */
static const struct {
	int option;
	const char *name;
	uint64_t takes;
} kinds[] = {
	[JOB_TABLES] = { OPTION_SUMMARY, NULL, BIT(DIFF) - 1 },
	[JOB_DIFF] = { OPTION_DIFF, "/diff",
		       (CHOOSING & ~BIT(GROUPBY)) | DIFFING | WRITING | BIT(TOP) | BIT(DEPTH) },
	[JOB_DIFF_QUERY] = { OPTION_QUERYDIFFTABLES, "/querydifftables", BIT(DIFF) },
	[JOB_GATE] = { OPTION_BUDGET, "/budget",
		       (CHOOSING & ~(BIT(GROUPBY) | BIT(BYMARK) | BIT(BYTHREAD))) | GATING },
	[JOB_EXPORT] = { OPTION_EXPORT, "/export", CHOOSING | BIT(WEIGHT) | BIT(DESTINATION) },
};

static void choose_kind(struct job *job)
{
	for (enum job_kind kind = JOB_DIFF; kind < COUNT_OF(kinds); kind++)
		job->kind = given(job, kinds[kind].option) ? kind : job->kind;
	array_each(option, job->arguments.options) {
		uint64_t bit = UINT64_C(1) << option->spec->id;

		if (option->spec->id == OPTION_BASELINE)
			array_push(job->baselines, option->value);
		if (option->spec->id == kinds[job->kind].option || kinds[job->kind].takes & bit)
			continue;
		if (job->kind)
			die("/%s cannot be used with %s%s", option->spec->name,
			    kinds[job->kind].name,
			    job->kind == JOB_DIFF && bit & (BIT(SORT) | BIT(THRESHOLD)) ?
				    "; use /diffcolumn and /diffthreshold" :
				    "");
		die("/%s goes with %s", option->spec->name,
		    bit & GATING & DIFFING ? "/budget or /diff" :
		    bit & GATING	   ? "/budget" :
		    bit & DIFFING	   ? "/diff" :
					     "/export");
	}
}

void job_init(struct job *job, int argc, char **argv)
{
	*job = (struct job){ 0 };
	options_parse(&job->arguments, &command, argc, argv);
	choose_kind(job);
	if (!job->arguments.words.count && job->kind != JOB_DIFF_QUERY)
		die("no file given; usage: %s", command.usage);
	request_init(&job->request, &job->arguments);
	if (job->kind == JOB_TABLES)
		read_tables_job(job);
	else if (job->kind == JOB_DIFF)
		read_diff_job(job);
	else if (job->kind == JOB_EXPORT)
		read_export_job(job);
	else if (job->kind == JOB_GATE)
		check_gate_job(job);
}

void job_release(struct job *job)
{
	free(job->baselines.items);
	destination_release(&job->destination);
	request_release(&job->request);
	arguments_release(&job->arguments);
}
