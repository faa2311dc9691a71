/* vsperfreport: does the one kind of job that its command line asks for. */
#include "report/cli/command_line.h"
#include "report/cli/report.h"

int main(int argc, char **argv)
{
	static struct report report;
	bool has_failed;

	program_init("vsperfreport", EXIT_COULD_NOT);
	job_init(&report.job, argc, argv);
	has_failed = report.job.kind->perform(&report);
	report_release(&report);
	return program_finish(has_failed	   ? EXIT_CHECK_FAILED :
			      report.is_too_noisy  ? EXIT_TOO_NOISY :
			      report.is_incomplete ? EXIT_INCOMPLETE :
						     EXIT_DONE);
}
