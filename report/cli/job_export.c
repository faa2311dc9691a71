/* /export: writes one profile in the format of another tool. */
#include "common/text.h"
#include "report/cli/report.h"
#include "report/export/exporters.h"

#include <string.h>
#include <unistd.h>

/* Other tools give their files many endings, so any name with a dot is taken as it is. */
static void read_options(struct job *job)
{
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	job_read_destination(job, output);
	if (output && job->destination.kind == TO_PREFIX && !job->destination.directory &&
	    strchr(path_base_name(output), '.'))
		job->destination.kind = TO_ONE_FILE;
}

static const struct exporter *choose_exporter(const struct job *job)
{
	const struct given_option *option = job_option(job, OPTION_EXPORT);
	const struct exporter *exporter = exporter_named(option->value);

	if (!exporter)
		option_reject(option, "there is no such choice");
	return exporter;
}

static bool export_profile(struct report *report)
{
	static const int for_stacks[] = { OPTION_WEIGHT, OPTION_BYTHREAD, OPTION_BYMARK,
					  OPTION_FOLDRECURSION };
	const struct job *job = &report->job;
	const struct exporter *exporter = choose_exporter(job);
	struct query query = job->request.query;
	char option[64];
	unsigned weight;
	FILE *out;

	for (size_t i = 0; i < COUNT_OF(for_stacks); i++)
		job_option_for(job, for_stacks[i], exporter->has_stacks,
			       for_stacks[i] == OPTION_FOLDRECURSION ||
					       for_stacks[i] == OPTION_WEIGHT ?
				       "/export:folded, flamegraph, pprof or html" :
				       "/export:folded, flamegraph or pprof");
	report->trace = request_open(&job->request);
	weight = report_need_weight(report->trace, job_option(job, OPTION_WEIGHT));
	snprintf(option, sizeof(option), "/export:%s", exporter->word);
	if (exporter->needs_events)
		report_need_events(report, option);
	if (weight == WEIGHT_CALLS)
		report_need_path_calls(report->trace, "/weight:calls");
	out = report_open_file(report, NULL, exporter->extension);
	if (exporter->binary_name && isatty(fileno(out)))
		die("%s is not text, and cannot go to a terminal", exporter->binary_name);
	query.modules_and_callers = exporter->needs_callers;
	report_analyse(report, &report->profile, report->trace, &query);
	report_warn_of_profile(report, report->profile);
	if (exporter->warn)
		exporter->warn(report->profile);
	exporter->write(out, report->profile, weight);
	report_commit_file(report, out);
	return false;
}

const struct job_kind export_job = {
	.option = OPTION_EXPORT,
	.name = "/export",
	.takes = (const int[]){ OPTION_WEIGHT, OPTION_DESTINATION, NO_OPTION },
	.reads_files = true,
	.read_options = read_options,
	.perform = export_profile,
};
