/* /export:html writes the page to share, with any comparison and any budget's verdict in it. */
#include "report/cli/report.h"
#include "report/compare/compare.h"
#include "report/html/html.h"
#include "report/profile/weights.h"
#include "report/text/summary.h"

#include <string.h>

/* It stays reachable, so that a failure leaks nothing. */
static struct profile *overview;

static void read_options(struct job *job)
{
	const struct given_option *diff = job_option(job, OPTION_DIFF);
	bool has_budget = job_option(job, OPTION_BUDGET);

	export_job.read_options(job);
	job_option_for(job, OPTION_BASELINE, has_budget || diff, "/budget or /diff");
	for (const int *id = gate_job.takes; *id != NO_OPTION; id++)
		job_option_for(job, *id, has_budget || *id == OPTION_BASELINE, "/budget");
	if (diff && diff->value)
		option_reject(diff, "a page has every change, so it takes no threshold");
	if (!has_budget)
		return;
	if (diff && !job->baselines.count)
		die("with /budget, /diff needs the old file as /baseline:file");
	array_each(option, job->arguments.options)
		if ((option->spec->id == OPTION_JUNIT || option->spec->id == OPTION_MARKDOWN) &&
		    job->destination.kind != TO_PREFIX &&
		    !strcmp(option->value, job->destination.path ? job->destination.path : "-"))
			die("/%s and the page cannot share one file", option->spec->name);
	gate_job.read_options(job);
}

/* baseline and gate may be NULL. */
static void write_page(struct report *report, const struct trace *trace,
		       const struct trace *baseline, const struct gate *gate)
{
	const struct job *job = &report->job;
	const struct given_option *weight = job_option(job, OPTION_WEIGHT);
	struct html_plan plan = { .gate = gate,
				  .weight = weight ? report_need_weight(trace, weight) : WEIGHT_CPU,
				  .has_source = !job_option(job, OPTION_NOSOURCE) };
	struct query query = summary_query(job->request.query);
	FILE *out;

	if (plan.weight == WEIGHT_CALLS)
		die("/weight:calls: a page shows the calls beside a time or a measure; write "
		    "/weight:cpu, /weight:elapsed or a measure's name");
	out = report_open_file(report, NULL, "html");
	if (baseline) {
		diff_compare(report, baseline, trace, TABLE_CALL_TREE);
		plan.compared = report->profile;
	}
	report_analyse(report, &overview, trace, &query);
	if (!baseline)
		report_warn_of_profile(report, overview);
	plan.overview = overview;
	html_write(out, &plan);
	report_commit_file(report, out);
	profile_free(overview);
	overview = NULL;
}

/* The verdict alone decides the exit status, as it does without a page. */
static bool write_judged_page(struct report *report, const struct gate *gate)
{
	const struct gate_runs *runs = gate->runs;

	write_page(report, runs[CHECKED].all.items[0].trace,
		   runs[BASELINE].all.count ? runs[BASELINE].all.items[0].trace : NULL, gate);
	report->is_incomplete = false;
	return report->job.destination.kind == TO_STANDARD_OUTPUT;
}

static bool export_page(struct report *report)
{
	const struct job *job = &report->job;

	if (job_option(job, OPTION_BUDGET)) {
		report->take_verdict = write_judged_page;
		return gate_job.perform(report);
	}
	if (job_option(job, OPTION_DIFF))
		diff_open_sides(report);
	else
		report->trace = request_open(&job->request);
	write_page(report, report->trace, report->baseline, NULL);
	return false;
}

const struct job_kind html_job = {
	.option = OPTION_EXPORT,
	.value = "html",
	.name = "/export:html",
	.takes = (const int[]){ OPTION_WEIGHT, OPTION_DESTINATION, OPTION_NOSOURCE, OPTION_DIFF,
				NO_OPTION },
	.includes = &gate_job,
	.reads_files = true,
	.refuses = (const int[]){ OPTION_BYMARK, OPTION_BYTHREAD, NO_OPTION },
	.read_options = read_options,
	.perform = export_page,
};
