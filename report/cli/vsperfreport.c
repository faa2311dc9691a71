/* vsperfreport: does the one kind of job that its command line asks for. */
#include "report/cli/report.h"

int main(int argc, char **argv)
{
	static bool (*const runs[])(struct report *) = { [JOB_TABLES] = run_tables,
							 [JOB_DIFF] = run_diff,
							 [JOB_DIFF_QUERY] = run_diff_query,
							 [JOB_GATE] = run_gate,
							 [JOB_EXPORT] = run_export };
	static struct report report;
	bool has_failed;

	program_init("vsperfreport", EXIT_COULD_NOT);
	job_init(&report.job, argc, argv);
	has_failed = runs[report.job.kind](&report);
	report_release(&report);
	return program_finish(has_failed	   ? EXIT_CHECK_FAILED :
			      report.is_incomplete ? EXIT_INCOMPLETE :
						     EXIT_DONE);
}
