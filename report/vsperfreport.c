/* vsperfreport: runs the queries that its command line needs, and writes their text and files. */
#include "common/funcspec.h"
#include "common/outfile.h"
#include "common/text.h"
#include "common/utf16.h"
#include "report/analysis/stored.h"
#include "report/job.h"
#include "report/output/warnings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Its members stay reachable, so that a failure leaks nothing. */
static struct report {
	struct job job;
	struct trace *trace;
	struct profile *profile;
	bool *callers, *slowest; /* by function */
	FILE *text;
	bool has_text, has_warned, is_incomplete;
} report;

static void end_progress(enum vsp_status status, const struct fault *failure)
{
	progress_end();
	if (status)
		request_fail(&report.job.request, failure);
}

static void analyse(const struct query *query)
{
	struct fault failure;

	profile_free(report.profile);
	end_progress(profile_run(&report.profile, report.trace, query, progress_begin("reading"),
				 &failure),
		     &failure);
	report.is_incomplete |= report.profile->faults.count > 0;
}

/* Takes over the warnings. The summary has them in its text. */
static void warn(struct warnings *warnings)
{
	const char *path = report.trace->files.count == 1 ? report.trace->files.items[0].path : "";

	array_each(line, warnings->lines)
		if (!report.has_warned)
			say("%s%swarning: %s", path, *path ? ": " : "", *line);
	report.has_warned = true;
	warnings_release(warnings);
}

static void warn_of_faults(const struct faults *faults)
{
	struct warnings warnings = { 0 };

	warnings_add_faults(&warnings, report.trace, faults);
	warn(&warnings);
	report.is_incomplete |= faults->count > 0;
}

/* For each function, whether one of the option's specs matches it. NULL without the option. */
static bool *match_functions(const struct given_option *option)
{
	const struct trace *trace = report.trace;
	bool *matches;

	if (!option)
		return NULL;
	matches = must_calloc(trace->functions.count, sizeof(*matches));
	for (const char *at = option->value; *(at += strspn(at, "; ")); at += strcspn(at, ";")) {
		static struct funcspec spec;
		static char *problem;
		const char *fault = funcspec_init(&spec, at, strcspn(at, ";"));
		bool found = false;

		if (fault)
			option_reject(option, fault);
		for (size_t i = 0; i < trace->functions.count; i++) {
			const struct trace_function *function = &trace->functions.items[i];

			if (!function->skipped &&
			    funcspec_matches_module(&spec, function->module_path) &&
			    funcspec_matches_function(&spec, function->name))
				matches[i] = found = true;
		}
		problem = found ? NULL : describe_missing_function(trace, &spec);
		if (problem)
			die("/%s:%s", option->spec->name, problem);
		funcspec_release(&spec);
	}
	return matches;
}

/* A blank line parts each text from the one before. */
static struct page *next_page(struct page *page)
{
	if (!report.text)
		report.text = report.job.utf16 ? utf16_open(stdout) : stdout;
	page_init(page, report.text);
	if (report.has_text)
		page_end_line(page);
	report.has_text = true;
	return page;
}

static void write_summary(void)
{
	struct query query = summary_query(report.job.request.query);
	struct page page;

	analyse(&query);
	summary_write(next_page(&page), report.profile);
	report.has_warned = true;
}

static char *command_for(uint32_t timeline)
{
	return request_command(&report.job.request, report.trace, timeline);
}

static void write_views(void)
{
	const struct job *job = &report.job;
	struct view_options options = job->view;
	struct page page;

	options.matches = report.callers;
	options.command = command_for;
	if (job->groups)
		view_groups(next_page(&page), report.profile, &options);
	if (job->removed)
		view_removed(next_page(&page), report.profile);
	if (job->tree)
		view_tree(next_page(&page), report.profile, &options);
	if (job->functions)
		view_functions(next_page(&page), report.profile, &options);
	if (job->callers)
		view_callers(next_page(&page), report.profile, &options);
	if (job->slowest)
		view_slowest(next_page(&page), report.profile, &options);
}

static FILE *open_file(const char *name, const char *extension)
{
	static char *path;

	free(path);
	path = destination_path(&report.job.destination, name, extension);
	array_each(file, report.trace->files)
		outfile_check_apart(path, file->path);
	return outfile_open(path);
}

static void commit_file(FILE *out)
{
	char *shown = out == stdout ? NULL :
				      must(isatty(STDOUT_FILENO) ?
						   text_clean(outfile_path(), TEXT_TERMINAL) :
						   strdup(outfile_path()));

	outfile_commit();
	if (shown)
		fprintf(report.text ? report.text : stdout, "%s\n", shown);
	free(shown);
}

static void write_table_file(const char *name, unsigned chosen)
{
	const struct job *job = &report.job;
	FILE *file = open_file(name, job->xml ? "xml" : "csv"),
	     *out = job->utf16 ? utf16_open(file) : file;

	if (job->dialect == CSV_IDE && !job->utf16)
		fputs("\xef\xbb\xbf", out);
	if (job->xml)
		xml_write(out, report.profile, chosen);
	else
		csv_write(out, report.profile, &tables[__builtin_ctz(chosen)], job->dialect);
	if (out != file)
		fclose(out);
	commit_file(file);
}

static void write_tables(void)
{
	const struct job *job = &report.job;

	if (job->one_document)
		write_table_file("Summary", job->tables);
	for (int i = 0; i < TABLES && !job->one_document; i++)
		if (job->tables >> i & 1)
			write_table_file(tables[i].name, 1U << i);
}

static void write_views_and_tables(void)
{
	const unsigned breakdowns = 1U << TABLE_CALLER_CALLEE | 1U << TABLE_MODULE;
	const struct job *job = &report.job;
	struct query query = job->request.query;
	struct warnings warnings;

	query.breakdowns = job->tables & breakdowns || job->callers;
	query.single_calls =
		job->tables & (breakdowns | 1U << TABLE_FUNCTION | 1U << TABLE_CALL_TREE) ||
		job->functions || job->slowest ||
		(job->view.sort && measure_needs_single_calls(job->view.sort));
	query.watched = report.slowest;
	query.slowest_calls = job->view.top ? job->view.top : SLOWEST_CALLS;
	analyse(&query);
	warnings_init(&warnings, report.profile);
	warn(&warnings);
	write_views();
	write_tables();
}

static void write_summary_file(void)
{
	FILE *out = open_file(NULL, "vsps");
	struct faults faults;
	struct fault failure;
	enum vsp_status status;

	if (isatty(fileno(out)))
		die("a .vsps is not text, and cannot go to a terminal");
	status = stored_write(fileno(out), report.trace, &report.job.request.query,
			      progress_begin("reading"), &faults, &failure);
	if (status == VSP_IO_ERROR && failure.file == NO_INDEX)
		die("cannot write %s: %s", outfile_path(), failure.error.message);
	end_progress(status, &failure);
	warn_of_faults(&faults);
	commit_file(out);
}

static void write_exclude_file(void)
{
	FILE *out = open_file(NULL, "exclude");

	exclusions_write(out, report.trace);
	commit_file(out);
}

/* A call trace reads at once every file whose threads overlap in time. */
static void prepare_call_trace(void)
{
	struct rlimit limit;

	array_each(file, report.trace->files)
		if (file->is_summary)
			die("%s: /calltrace needs the events, which a .vsps does not hold; report "
			    "on the .vsp instead",
			    file->path);
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int main(int argc, char **argv)
{
	struct job *job = &report.job;
	struct page page;

	program_init("vsperfreport", EXIT_COULD_NOT);
	job_init(job, argc, argv);
	report.trace = request_open(&job->request);
	report.callers = match_functions(job->callers);
	report.slowest = match_functions(job->slowest);
	if (job->tables >> TABLE_CALL_TRACE & 1)
		prepare_call_trace();

	if (job->summary)
		write_summary();
	if (job->marks)
		view_marks(next_page(&page), report.trace);
	if (job->tables || job_has_views(job))
		write_views_and_tables();
	if (job->summary_file)
		write_summary_file();
	if (job->exclude_file)
		write_exclude_file();
	warn_of_faults(&report.trace->faults);

	if (report.text && report.text != stdout)
		fclose(report.text);
	free(report.callers);
	free(report.slowest);
	profile_free(report.profile);
	trace_close(report.trace);
	job_release(job);
	return program_finish(report.is_incomplete ? EXIT_INCOMPLETE : EXIT_DONE);
}
