/* An option that could have no effect is refused, so that nobody relies on it. */
#include "report/job.h"

#include <stdlib.h>
#include <string.h>

enum {
	OPTION_SUMMARY = OPTION_AFTER_REQUEST,
	OPTION_TREE,
	OPTION_FUNCTIONS,
	OPTION_CALLERS,
	OPTION_SLOWEST,
	OPTION_GROUPS,
	OPTION_PRINTMARKS,
	OPTION_REMOVED,
	OPTION_TOP,
	OPTION_SORT,
	OPTION_DEPTH,
	OPTION_THRESHOLD,
	OPTION_CALLTRACE,
	OPTION_SUMMARYFILE,
	OPTION_EXCLUDEFILE,
	OPTION_XML,
	OPTION_CSV,
	OPTION_UTF16,
	OPTION_OUTPUT,
};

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
	{ "xml", OPTION_XML, "", "XML instead of CSV; with a bare /summary, every table" },
	{ "csv", OPTION_CSV, ":ide", "CSV as Visual Studio's window exports it, in milliseconds" },
	{ "u", OPTION_UTF16, "", "write CSV and text as UTF-16" },
	{ "output", OPTION_OUTPUT, ":path",
	  "a directory, a .csv, .xml, .vsps or .exclude file, a prefix for the files, or - for "
	  "standard "
	  "output" },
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
	.usage = "vsperfreport file... [options]",
	.description =
		"Reports on traces recorded by vsperf or vsperfcmd; several make one report.\n"
		"Tables go to files, whose paths are printed. The exit status is 3 if a trace is\n"
		"damaged or unfinished.",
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

static void read_views(struct job *job)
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
	job->view = (struct view_options){
		.sort = sort ? measure_named(sort->value) : NULL,
		.top = top ? option_number(top, strlen(top->value), INT32_MAX) : 0,
		.depth = depth ? option_number(depth, strlen(depth->value), INT32_MAX) : 0,
		.threshold = threshold ? (uint64_t)(option_percent(threshold, 100) * 100 + 0.5) : 0,
		.has_threshold = threshold,
	};
	if (sort && !job->view.sort)
		option_reject(sort, "the columns are " SORT_WORDS);
	if (sort && job->view.sort->column.quantity == QUANTITY_PERCENTILE &&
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
		   !job_has_views(job);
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
	bool has_text = job->summary || job->marks || job_has_views(job);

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

static void read_files(struct job *job)
{
	static const char *const dialects[] = { "plain", "ide", NULL };
	const char *output = options_value(&job->arguments, OPTION_OUTPUT);

	destination_init(&job->destination, output, job->arguments.words.items[0]);
	job->summary_file = given(job, OPTION_SUMMARYFILE);
	job->exclude_file = given(job, OPTION_EXCLUDEFILE);
	job->xml = given(job, OPTION_XML) ||
		   (job->destination.kind != TO_PREFIX && has_extension(output, "xml"));
	choose_tables(job, output);
	check_files(job, output);
	given_for(job, OPTION_XML, job->tables, "/summary or /calltrace");
	job->dialect = option_choice(given_for(job, OPTION_CSV, job->tables && !job->xml,
					       "tables that are written as CSV"),
				     dialects);
	job->utf16 = given_for(job, OPTION_UTF16, !job->xml, "CSV and text; XML is always UTF-8");
}

void job_init(struct job *job, int argc, char **argv)
{
	static const int narrowing[] = { OPTION_PROCESS, OPTION_THREAD, OPTION_GROUPBY,
					 OPTION_BYTHREAD };

	*job = (struct job){ 0 };
	options_parse(&job->arguments, &command, argc, argv);
	if (!job->arguments.words.count)
		die("no file given; usage: %s", command.usage);
	request_init(&job->request, &job->arguments);
	read_views(job);
	read_files(job);
	for (size_t i = 0; i < COUNT_OF(narrowing); i++)
		given_for(job, narrowing[i], !job->summary_file,
			  "reading a .vsps, not with /summaryfile, which keeps every process and "
			  "thread");
}

void job_release(struct job *job)
{
	destination_release(&job->destination);
	request_release(&job->request);
	arguments_release(&job->arguments);
}
