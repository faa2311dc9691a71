/* What vsperfreport's command line asks for. Failures end the program with a message. */
#ifndef REPORT_JOB_H
#define REPORT_JOB_H

#include "report/destination.h"
#include "report/output/formats.h"
#include "report/output/views.h"
#include "report/request.h"

struct job {
	struct arguments arguments;
	struct request request;

	/* Text, for standard output. */
	bool summary, marks, groups, removed, tree, functions;
	const struct given_option *callers, *slowest;
	struct view_options view;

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
static inline bool job_has_views(const struct job *job)
{
	return job->groups || job->removed || job->tree || job->functions || job->callers ||
	       job->slowest;
}

#endif
