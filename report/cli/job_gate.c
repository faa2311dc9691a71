/* /budget checks runs against a budget, and writes the verdict. */
#include "common/outfile.h"
#include "report/cli/report.h"
#include "report/gate/verdict.h"

#include <string.h>

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	struct budget budget;
	struct gate gate;
} gating;

enum { DEFAULT_CONFIDENCE = 95 };

static void read_method(const struct job *job, struct gate *gate)
{
	static const char *const policies[] = { "undecided", "pass", "fail", NULL };
	const struct given_option *confidence = job_option(job, OPTION_CONFIDENCE);
	const struct given_option *noisy = job_option(job, OPTION_NOISY);
	struct jury *jury = &gate->jury;

	jury->method = job_option(job, OPTION_PAIRED) ? BY_PAIRS :
		       job_option(job, OPTION_SPREAD) ? BY_SPREAD :
							BY_MEDIANS;
	if (jury->method == BY_MEDIANS && (confidence || noisy))
		die("/%s goes with /spread or /paired", (noisy ? noisy : confidence)->spec->name);
	if (jury->method != BY_MEDIANS && job_option(job, OPTION_MEDIAN))
		die("/median cannot be used with /spread or /paired");
	jury->confidence = confidence ? option_percent(confidence, 100) : DEFAULT_CONFIDENCE;
	if (jury->confidence < 51 || jury->confidence > 99.9999)
		option_reject(confidence, "expected a number from 51 to 99.9999");
	gate->noise = (enum noise_policy)option_choice(noisy, policies);
}

static void check_options(struct job *job)
{
	const char *junit = options_value(&job->arguments, OPTION_JUNIT);
	const char *markdown = options_value(&job->arguments, OPTION_MARKDOWN);

	if (junit && markdown && !strcmp(junit, markdown))
		die("/junit and /markdown cannot share one file");
	array_each(option, job->arguments.options)
		if (option->spec->id == OPTION_BUDGET && option != job_option(job, OPTION_BUDGET))
			die("only one /budget can be checked at a time");
	read_method(job, &gating.gate);
}

/* A mark or a filter that finds nothing fails the rules that use it, so none is checked here. */
static void open_runs(const struct job *job, int side, struct filter paths)
{
	bool is_apart = job_option(job, OPTION_MEDIAN) || gating.gate.jury.method != BY_MEDIANS;
	size_t files = is_apart ? 1 : paths.count;
	struct request request = job->request;

	request.query = (struct query){ 0 };
	for (size_t i = 0; i < paths.count; i += files) {
		request.source.paths = (struct filter){ paths.items + i, files };
		array_push(gating.gate.runs[side].all, (struct gate_run){ request_open(&request) });
	}
}

/* Returns whether it went to standard output. */
static bool write_verdict(const struct report *report, int option,
			  void (*write)(FILE *out, const struct gate *gate))
{
	const char *path = options_value(&report->job.arguments, option);

	if (!path)
		return false;
	write(report_open_path(report, path), &gating.gate);
	outfile_commit();
	return !strcmp(path, "-");
}

static bool check_budget(struct report *report)
{
	const struct job *job = &report->job;
	bool has_printed, has_failed;
	struct page page;

	budget_read(&gating.budget, options_value(&job->arguments, OPTION_BUDGET));
	gating.gate.budget = &gating.budget;
	gating.gate.query = job->request.query;
	open_runs(job, CHECKED, job->request.source.paths);
	open_runs(job, BASELINE, (struct filter){ job->baselines.items, job->baselines.count });
	gate_judge(&gating.gate);
	has_printed = write_verdict(report, OPTION_JUNIT, verdict_junit);
	has_printed |= write_verdict(report, OPTION_MARKDOWN, verdict_markdown);
	has_printed |= report->take_verdict && report->take_verdict(report, &gating.gate);
	if (!has_printed)
		verdict_text(report_next_page(report, &page), &gating.gate);
	has_failed = gate_outcome(&gating.gate) == OUTCOME_FAILED;
	report->is_too_noisy = gate_outcome(&gating.gate) == OUTCOME_NOISY;
	gate_release(&gating.gate);
	budget_release(&gating.budget);
	return has_failed;
}

const struct job_kind gate_job = {
	.option = OPTION_BUDGET,
	.name = "/budget",
	.takes = (const int[]){ OPTION_BASELINE, OPTION_MEDIAN, OPTION_SPREAD, OPTION_PAIRED,
				OPTION_CONFIDENCE, OPTION_NOISY, OPTION_JUNIT, OPTION_MARKDOWN,
				NO_OPTION },
	.reads_files = true,
	.refuses = (const int[]){ OPTION_GROUPBY, OPTION_BYMARK, OPTION_BYTHREAD,
				  OPTION_FOLDRECURSION, OPTION_SHOWIDLE, NO_OPTION },
	.read_options = check_options,
	.perform = check_budget,
};
