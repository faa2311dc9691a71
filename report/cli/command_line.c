/* vsperfreport's options, and the choice of the kind of job that they ask for. */
#include "report/cli/command_line.h"

#include <string.h>

static const struct option_spec options[] = {
	OPTION_HEADING("Where the time went"),
	{ "summary", OPTION_SUMMARY, "[:table[,table]]",
	  "a summary to read, which is the default; or as CSV, any of " TABLE_WORDS },
	{ "tree", OPTION_TREE, "", "print the call tree" },
	{ "bottomup", OPTION_BOTTOMUP, "[:'FuncSpec']",
	  "print the hottest functions, or these, each above the tree of its callers" },
	{ "functions", OPTION_FUNCTIONS, "",
	  "print the functions, with percentiles of their calls" },
	{ "callers", OPTION_CALLERS, ":'FuncSpec'",
	  "print the callers and callees of these functions" },
	{ "slowest", OPTION_SLOWEST, ":'FuncSpec'", "print their slowest calls" },
	{ "lines", OPTION_LINES, "", "print the source lines in which most samples fell" },
	{ "annotate", OPTION_ANNOTATE, ":'FuncSpec'",
	  "print the source of these functions, with the samples of each line" },
	OPTION_HEADING("Why a call was slow"),
	{ "locks", OPTION_LOCKS, "",
	  "print the locks that were waited for, who waited, and who held them" },
	{ "allocs", OPTION_ALLOCS, "",
	  "print who allocated, what was live at the peak, and what was never freed" },
	{ "counter", OPTION_COUNTER, "[:name]",
	  "print each counter's events, or one's, by function" },
	{ "capture", OPTION_CAPTURE, "[:'FuncSpec']",
	  "print the slowest captured calls, with their arguments and results" },
	{ "pstree", OPTION_PROCESSES, "", "print the tree of processes, and its longest chain" },
	OPTION_HEADING("What was recorded"),
	{ "groups", OPTION_GROUPS, "",
	  "print the groups of processes and threads, with their members" },
	{ "printmarks", OPTION_PRINTMARKS, "", "print the marks" },
	{ "removed", OPTION_REMOVED, "", "print the functions whose probes /maxoverhead removed" },
	OPTION_HEADING("How calls are shown"),
	{ "top", OPTION_TOP, ":N", "print only so many rows; in the tree, below each row" },
	{ "sort", OPTION_SORT, ":column", "order them by one of " SORT_WORDS },
	{ "weight", OPTION_WEIGHT, ":{elapsed|cpu|calls|measure}",
	  "what orders /tree and /bottomup, or an exported stack's width stands for. The measures "
	  "are " METER_WORDS ", or a counter's name" },
	{ "depth", OPTION_DEPTH, ":N", "print only so many levels of the tree" },
	{ "threshold", OPTION_THRESHOLD, ":percent",
	  "leave out rows with less of the total; in the tree, by default 0.5, and bottom-up 1" },
	OPTION_HEADING("A part of the run"),
	OPTION_HEADING("Comparing runs"),
	{ "diff", OPTION_DIFF, "",
	  "compare two files, the old and the new; with /output or /xml, as a table" },
	{ "diff", OPTION_DIFF, ":percent", NULL },
	{ "baseline", OPTION_BASELINE, ":file",
	  "the old .vsp or .vsps, for /budget or /diff; can be repeated" },
	{ "difftable", OPTION_DIFFTABLE, ":{function|module|calltree}", "what to compare" },
	{ "diffcolumn", OPTION_DIFFCOLUMN, ":column",
	  "by a counter's name, or by one of calls, total, own, totalcpu, cpu, " METER_WORDS },
	{ "diffthreshold", OPTION_DIFFTHRESHOLD, ":percent",
	  "leave out rows that have changed by less" },
	{ "querydifftables", OPTION_QUERYDIFFTABLES, "", "list those tables and columns" },
	OPTION_HEADING("Budgets"),
	{ "budget", OPTION_BUDGET, ":budget.xml",
	  "check the limits in this file, and exit 1 on a breach" },
	{ "median", OPTION_MEDIAN, "",
	  "each file and each baseline is a run of its own; check their medians" },
	{ "spread", OPTION_SPREAD, "",
	  "each is a run of its own, and a limit is kept or broken only if more of them agree than "
	  "chance would explain" },
	{ "paired", OPTION_PAIRED, "",
	  "like /spread, but hold the first file against the first baseline, and so on" },
	{ "confidence", OPTION_CONFIDENCE, ":percent",
	  "how sure those two must be; by default 95" },
	{ "noisy", OPTION_NOISY, ":{undecided|pass|fail}",
	  "if the runs are too noisy to tell, exit with 4, which is the default, with 0 or with "
	  "1" },
	{ "junit", OPTION_JUNIT, ":file", "write the checks as JUnit XML too" },
	{ "markdown", OPTION_MARKDOWN, ":file", "write the checks as Markdown too" },
	OPTION_HEADING("Files to write"),
	{ "output", OPTION_DESTINATION, ":path",
	  "a directory, a file with its extension, a prefix for the files, or - for standard "
	  "output" },
	{ "xml", OPTION_XML, "", "XML instead of CSV; with a bare /summary, every table" },
	{ "csv", OPTION_CSV, ":ide", "CSV as Visual Studio's window exports it, in milliseconds" },
	{ "u", OPTION_UTF16, "", "write CSV and text as UTF-16" },
	{ "export", OPTION_EXPORT, ":{folded|callgrind|pprof|chrome|flamegraph|html}",
	  "write a file for another tool, an SVG, or a page to share, which takes /diff and "
	  "/budget" },
	{ "nosource", OPTION_NOSOURCE, "", "leave the text of source lines out of that page" },
	{ "calltrace", OPTION_CALLTRACE, "", "write every entry, exit and mark in order of time" },
	{ "summaryfile", OPTION_SUMMARYFILE, "",
	  "write a small .vsps, to be read in place of the recording" },
	{ "slices", OPTION_SLICES, ":budget.xml",
	  "in that .vsps, keep each slice that this budget names" },
	{ "excludefile", OPTION_EXCLUDEFILE, "",
	  "write the functions of /removed as a .exclude file, for vsperf @file" },
	{ "packsymbols", OPTION_IGNORED, "", NULL },
	{ "console", OPTION_IGNORED, "", NULL },
	{ "crosssession", OPTION_IGNORED, "", NULL },
	{ "filterfile", OPTION_REFUSED, "",
	  "put the options in a file, one a line, and pass @file" },
	{ "clearpackedsymbols", OPTION_REFUSED, "", "names are a part of every .vsp" },
	{ "userrulesdirectory", OPTION_REFUSED, "", USE_A_BUDGET },
	{ "userrulesdir", OPTION_REFUSED, "", USE_A_BUDGET },
	{ 0 },
};

static const struct command command = {
	.usage = "vsperfreport file... [options]",
	.description =
		"Reports on recordings of vsperf or vsperfcmd; several make one report. Tables go\n"
		"to files, whose paths are printed. The exit status is 1 if a budget is not met,\n"
		"3 if a file is damaged or unfinished, and 4 if the runs are too noisy to tell.",
	.tables = { options, cut_options, request_options },
};

/* The first that is asked for is done. The last is the default. */
static const struct job_kind *const kinds[] = { &html_job, &export_job, &gate_job, &diff_query_job,
						&diff_job, &tables_job, NULL };

static bool is_listed(const int *ids, int id)
{
	for (; ids && *ids != NO_OPTION; ids++)
		if (*ids == id)
			return true;
	return false;
}

static bool kind_takes(const struct job_kind *kind, int id)
{
	if (id < OPTION_AFTER_REQUEST)
		return kind->reads_files && !is_listed(kind->refuses, id);
	return id == kind->option || is_listed(kind->takes, id) ||
	       (kind->includes &&
		(id == kind->includes->option || is_listed(kind->includes->takes, id)));
}

static bool is_asked_for(const struct job *job, const struct job_kind *kind)
{
	const struct given_option *option = job_option(job, kind->option);

	return option && (!kind->value || !strcasecmp(option->value, kind->value));
}

static const struct job_kind *choose_kind(const struct job *job)
{
	size_t i = 0;

	while (kinds[i + 1] && !is_asked_for(job, kinds[i]))
		i++;
	return kinds[i];
}

static _Noreturn void refuse_option(const struct job_kind *kind, const struct option_spec *spec)
{
	char takers[80] = "";

	if (is_listed(kind->replaced, spec->id))
		die("/%s cannot be used with %s; use %s", spec->name, kind->name,
		    kind->replacements);
	if (spec->id == OPTION_NOSOURCE)
		die("/%s goes with %s", spec->name, html_job.name);
	if (kind != &tables_job)
		die("/%s cannot be used with %s", spec->name, kind->name);
	for (size_t i = 0; kinds[i]; i++) {
		size_t used = strlen(takers);

		if (!kinds[i]->value && kind_takes(kinds[i], spec->id))
			snprintf(takers + used, sizeof(takers) - used, "%s%s", used ? " or " : "",
				 kinds[i]->name);
	}
	die("/%s goes with %s", spec->name, takers);
}

void job_init(struct job *job, int argc, char **argv)
{
	*job = (struct job){ 0 };
	options_parse(&job->arguments, &command, argc, argv);
	job->kind = choose_kind(job);
	array_each(option, job->arguments.options) {
		if (!kind_takes(job->kind, option->spec->id))
			refuse_option(job->kind, option->spec);
		if (option->spec->id == OPTION_BASELINE)
			array_push(job->baselines, option->value);
	}
	if (!job->arguments.words.count && job->kind->reads_files)
		die("no file given; usage: %s", command.usage);
	request_init(&job->request, &job->arguments);
	if (job->kind->read_options)
		job->kind->read_options(job);
}
