/* The default job: the summary, the printed rows, the tables and the .vsps of one trace. */
#include "common/outfile.h"
#include "report/aggregate/vsps_write.h"
#include "report/cli/function_option.h"
#include "report/cli/report.h"
#include "report/cli/table_options.h"
#include "report/gate/budget.h"
#include "report/text/summary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	const struct report *report;
	bool *callers, *slowest, *annotated, *captured, *bottom_up; /* by function */
	struct budget budget;
	ARRAY(struct cut) slices;
	char *problem;
	unsigned weight; /* as /weight has it */
} tabling;

static void warn_of_faults(struct report *report, const struct faults *faults)
{
	struct warnings warnings = { 0 };

	warnings_add_faults(&warnings, report->trace, faults);
	report_warn(report, report->trace, &warnings);
	report->is_incomplete |= faults->count > 0;
}

static void write_summary(struct report *report)
{
	struct query query =
		summary_query(request_opening_query(&report->job.request, report->trace));
	struct page page;

	report_analyse(report, &report->profile, report->trace, &query);
	summary_write(report_next_page(report, &page), report->profile);
	report->has_warned = true;
}

static char *command_for(uint32_t timeline)
{
	return request_command(&tabling.report->job.request, tabling.report->trace, timeline);
}

static void print_measures(struct report *report, struct print_options options)
{
	const struct job *job = &report->job;
	const struct trace *trace = report->trace;
	struct page page;

	if (job->locks)
		print_locks(report_next_page(report, &page), report->profile, &options);
	if (job->allocs)
		print_allocations(report_next_page(report, &page), report->profile, &options);
	for (uint32_t meter = METER_COUNTERS; job->counter && meter < meter_count(trace); meter++)
		if (!job->counter->value || counter_named(trace, job->counter->value) == meter)
			print_counter(report_next_page(report, &page), report->profile, meter,
				      &options);
	options.matches = tabling.captured;
	if (job->capture)
		print_captured(report_next_page(report, &page), report->profile, &options);
	if (job->processes)
		print_processes(report_next_page(report, &page), report->profile, &options);
}

/* Without /weight, the call tree is weighed as the other rows are, and the bottom-up one by CPU. */
static void print_trees(struct report *report, struct print_options options)
{
	const struct job *job = &report->job;
	bool is_weighed = job_option(job, OPTION_WEIGHT);
	struct page page;

	options.weight = is_weighed ? tabling.weight : options.weight;
	if (job->tree)
		print_tree(report_next_page(report, &page), report->profile, &options);
	options.weight = is_weighed ? tabling.weight : WEIGHT_CPU;
	options.matches = tabling.bottom_up;
	if (job->bottom_up)
		print_bottom_up(report_next_page(report, &page), report->profile, &options);
}

static void print_rows(struct report *report)
{
	const struct job *job = &report->job;
	struct print_options options = job->print;
	struct page page;

	options.matches = tabling.callers;
	options.command = command_for;
	if (job->groups)
		print_groups(report_next_page(report, &page), report->profile, &options);
	if (job->removed)
		print_removed(report_next_page(report, &page), report->profile);
	print_trees(report, options);
	if (job->functions)
		print_functions(report_next_page(report, &page), report->profile, &options);
	if (job->callers)
		print_callers(report_next_page(report, &page), report->profile, &options);
	if (job->slowest)
		print_slowest(report_next_page(report, &page), report->profile, &options);
	if (job->lines)
		print_lines(report_next_page(report, &page), report->profile, &options);
	options.matches = tabling.annotated;
	if (job->annotate)
		print_annotated(report_next_page(report, &page), report->profile, &options);
	print_measures(report, options);
}

static void write_tables(struct report *report)
{
	const struct job *job = &report->job;

	if (job->one_document)
		report_write_tables(report, "Summary", job->tables);
	for (int i = 0; i < TABLES && !job->one_document; i++)
		if (job->tables >> i & 1)
			report_write_tables(report, tables[i].name, 1U << i);
}

/* Leave out what the job's reports and tables will not look at of a large call tree. */
static void spare_paths(const struct job *job, struct query *query)
{
	const struct print_options *print = &job->print;

	if (job->tables >> TABLE_CALL_TREE & 1 || ((job->tree || job->bottom_up) && print->sort &&
						   statistic_needs_single_calls(print->sort)))
		return;
	query->skips_path_extremes = true;
	if (job->bottom_up || job->tables >> TABLE_BOTTOM_UP & 1)
		return;
	query->tree_threshold = !job->tree	     ? NO_PATHS :
				print->has_threshold ? (uint32_t)print->threshold :
						       TREE_THRESHOLD;
}

static void print_rows_and_write_tables(struct report *report)
{
	const unsigned of_modules_or_callers = 1U << TABLE_CALLER_CALLEE | 1U << TABLE_MODULE;
	const struct job *job = &report->job;
	struct query query = job->request.query;

	query.modules_and_callers = job->tables & of_modules_or_callers || job->callers;
	query.single_calls = job->tables & (of_modules_or_callers | 1U << TABLE_FUNCTION |
					    1U << TABLE_CALL_TREE) ||
			     job->functions || job->slowest ||
			     (job->print.sort && statistic_needs_single_calls(job->print.sort));
	/* Text takes one more than it prints, to know whether there are more. */
	if (job->tables >> TABLE_CAPTURE & 1 && report->trace->recorded & RECORDS_CAPTURES) {
		query.captured_calls = SIZE_MAX;
	} else if (job->capture) {
		query.captured_calls = (job->print.top ? job->print.top : SLOWEST_CALLS) + 1;
		query.captured = tabling.captured;
	}
	query.single_calls |= query.captured_calls > 0;
	query.single_calls &= report->trace->mode == RECORDED_TRACE;
	query.watched = tabling.slowest;
	query.slowest_calls = job->print.top ? job->print.top : SLOWEST_CALLS;
	spare_paths(job, &query);
	report_analyse(report, &report->profile, report->trace, &query);
	report_warn_of_profile(report, report->profile);
	print_rows(report);
	write_tables(report);
}

/* A slice that the trace lacks would make a baseline that fails every later check. */
static struct cuts read_slices(const struct report *report)
{
	const char *path = options_value(&report->job.arguments, OPTION_SLICES);

	if (path)
		budget_read(&tabling.budget, path);
	array_each(rule, tabling.budget.rules) {
		tabling.problem = describe_missing(report->trace, &(struct query){ rule->cut });
		if (tabling.problem)
			die("%s:%ld: %s", path, rule->line, tabling.problem);
		array_push(tabling.slices, rule->cut);
	}
	return (struct cuts){ tabling.slices.items, tabling.slices.count };
}

static void write_summary_file(struct report *report)
{
	struct cuts slices = read_slices(report);
	FILE *out = report_open_file(report, NULL, "vsps");
	struct faults faults;
	struct fault failure;
	enum vsp_status status;

	if (isatty(fileno(out)))
		die("a .vsps is not text, and cannot go to a terminal");
	status = vsps_write(fileno(out), report->trace, &report->job.request.query, slices,
			    progress_begin("reading"), &faults, &failure);
	progress_end();
	if (status == VSP_IO_ERROR && failure.file == NO_INDEX)
		die("cannot write %s: %s", outfile_path(), failure.error.message);
	if (status)
		trace_fail(report->trace, &failure);
	warn_of_faults(report, &faults);
	report_commit_file(report, out);
}

static void write_exclude_file(struct report *report)
{
	FILE *out = report_open_file(report, NULL, "exclude");

	exclusions_write(out, report->trace);
	report_commit_file(report, out);
}

/* A table is still written, with no rows, so that one script serves every mode. */
static void check_mode(const struct job *job, const struct trace *trace)
{
	const struct statistic *sort = job->print.sort;

	if (job->slowest)
		report_need_known(trace, "/slowest", UNKNOWN_SINGLE_CALLS);
	if (job->tables >> TABLE_CALL_TRACE & 1)
		report_need_known(trace, "/calltrace", UNKNOWN_SINGLE_CALLS);
	if (job->lines || job->annotate)
		report_need_known(trace, job->lines ? "/lines" : "/annotate", UNKNOWN_SAMPLES);
	if (sort &&
	    (sort == &statistics[STATISTIC_CALLS] || sort == &statistics[STATISTIC_AVERAGE])) {
		report_need_known(trace, "/sort", UNKNOWN_CALLS);
		if (job->tree || job->bottom_up)
			report_need_path_calls(trace, job->tree ? "that /sort of /tree" :
								  "that /sort of /bottomup");
	} else if (sort) {
		report_need_known(trace, "/sort", quantity_unknown(sort->column.quantity));
	}
	if (job->tables & (1U << TABLE_LINE | 1U << TABLE_ADDRESS) && !trace->has_samples)
		say("%s: warning: the line and ip tables are empty: %s", trace->files.items[0].path,
		    describe_unknown(trace, NULL, UNKNOWN_SAMPLES));
}

static void check_recorded(const struct job *job, const struct trace *trace)
{
	if (job->locks)
		report_need_recorded(trace, "/locks", RECORDS_LOCKS);
	if (job->allocs)
		report_need_recorded(trace, "/allocs", RECORDS_ALLOCS);
	if (job->capture)
		report_need_recorded(trace, "/capture", RECORDS_CAPTURES);
	if (job->counter && job->counter->value &&
	    counter_named(trace, job->counter->value) == NO_INDEX) {
		tabling.problem = describe_missing_counter(trace, job->counter->value);
		die("%s: /counter: %s", trace->files.items[0].path, tabling.problem);
	}
	if (job->counter)
		report_need_recorded(trace, "/counter", RECORDS_COUNTERS);
	for (int i = 0; i < TABLES; i++)
		if (job->tables >> i & 1 && tables[i].needs & ~trace->recorded)
			say("%s: warning: the %s table is empty: %s", trace->files.items[0].path,
			    tables[i].word, describe_unrecorded(trace, tables[i].needs));
}

static void read_weight(const struct job *job, const struct trace *trace)
{
	const struct given_option *option = job_option(job, OPTION_WEIGHT);

	tabling.weight = report_need_weight(trace, option);
	if (tabling.weight == WEIGHT_CALLS && job->tree)
		option_reject(option, "/tree has no total of calls; use /sort:calls");
	if (tabling.weight == WEIGHT_CALLS)
		report_need_path_calls(trace, "/weight:calls");
}

static bool report_on_profile(struct report *report)
{
	const struct job *job = &report->job;
	struct page page;

	tabling.report = report;
	report->trace = request_open(&job->request);
	report->job.tables |= job->wants_all ? tables_of_summary(report->trace) : 0;
	check_mode(job, report->trace);
	check_recorded(job, report->trace);
	read_weight(job, report->trace);
	tabling.bottom_up = match_functions(report->trace, job->bottom_up);
	tabling.captured = match_functions(report->trace, job->capture);
	tabling.annotated = match_functions(report->trace, job->annotate);
	tabling.callers = match_functions(report->trace, job->callers);
	tabling.slowest = match_functions(report->trace, job->slowest);
	if (job->tables >> TABLE_CALL_TRACE & 1)
		report_need_events(report, "/calltrace");

	if (job->summary)
		write_summary(report);
	if (job->marks)
		print_marks(report_next_page(report, &page), report->trace);
	if (job->tables || job_prints_rows(job))
		print_rows_and_write_tables(report);
	if (job->summary_file)
		write_summary_file(report);
	if (job->exclude_file)
		write_exclude_file(report);
	warn_of_faults(report, &report->trace->faults);

	free(tabling.bottom_up);
	free(tabling.callers);
	free(tabling.slowest);
	free(tabling.captured);
	free(tabling.annotated);
	free(tabling.slices.items);
	budget_release(&tabling.budget);
	return false;
}

const struct job_kind tables_job = {
	.option = OPTION_SUMMARY,
	.name = "/summary",
	.takes = (const int[]){ OPTION_TREE,	    OPTION_FUNCTIONS,	OPTION_CALLERS,
				OPTION_SLOWEST,	    OPTION_GROUPS,	OPTION_PRINTMARKS,
				OPTION_REMOVED,	    OPTION_TOP,		OPTION_SORT,
				OPTION_DEPTH,	    OPTION_THRESHOLD,	OPTION_CALLTRACE,
				OPTION_SUMMARYFILE, OPTION_EXCLUDEFILE, OPTION_SLICES,
				OPTION_XML,	    OPTION_CSV,		OPTION_UTF16,
				OPTION_DESTINATION, OPTION_LINES,	OPTION_ANNOTATE,
				OPTION_LOCKS,	    OPTION_ALLOCS,	OPTION_COUNTER,
				OPTION_CAPTURE,	    OPTION_PROCESSES,	OPTION_BOTTOMUP,
				OPTION_WEIGHT,	    NO_OPTION },
	.reads_files = true,
	.read_options = table_options_read,
	.perform = report_on_profile,
};
