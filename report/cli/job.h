/* What vsperfreport's command line asks for. Failures end the program with a message. */
#ifndef REPORT_CLI_JOB_H
#define REPORT_CLI_JOB_H

#include "report/cli/destination.h"
#include "report/cli/request.h"
#include "report/formats/formats.h"
#include "report/text/print.h"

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
	OPTION_DESTINATION,
	OPTION_SLICES,
	OPTION_DIFF,
	OPTION_DIFFTHRESHOLD,
	OPTION_DIFFTABLE,
	OPTION_DIFFCOLUMN,
	OPTION_QUERYDIFFTABLES,
	OPTION_BUDGET,
	OPTION_BASELINE,
	OPTION_MEDIAN,
	OPTION_JUNIT,
	OPTION_MARKDOWN,
	OPTION_EXPORT,
	OPTION_WEIGHT,
};

enum job_kind { JOB_TABLES, JOB_DIFF, JOB_DIFF_QUERY, JOB_GATE, JOB_EXPORT };

struct job {
	enum job_kind kind;
	struct arguments arguments;
	struct request request;
	ARRAY(const char *) baselines;

	/* Text, for standard output. */
	bool summary, marks, groups, removed, tree, functions;
	const struct given_option *callers, *slowest;
	struct print_options print;

	/* Files. */
	struct destination destination;
	unsigned tables; /* a bit for each */
	enum csv_dialect dialect;
	bool xml, one_document, summary_file, exclude_file;

	bool utf16;
};

void job_init(struct job *job, int argc, char **argv);
void job_release(struct job *job);

/* Whether it asks for text that is made from the same profile as tables are. */
static inline bool job_prints_rows(const struct job *job)
{
	return job->groups || job->removed || job->tree || job->functions || job->callers ||
	       job->slowest;
}

#endif
