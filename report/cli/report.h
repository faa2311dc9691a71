/* The state of vsperfreport, and what its kinds of job share. Failures end the program. */
#ifndef REPORT_CLI_REPORT_H
#define REPORT_CLI_REPORT_H

#include "report/cli/job.h"
#include "report/table/warnings.h"

struct gate;

/* Its members stay reachable, so that a failure leaks nothing. */
struct report {
	struct job job;
	struct trace *trace, *baseline;
	struct profile *profile, *before;
	FILE *text;
	/* Gets a budget's verdict too, if it is set. Returns whether it used standard output. */
	bool (*take_verdict)(struct report *report, const struct gate *gate);
	bool has_text, has_warned, is_incomplete;
	bool is_too_noisy; /* to tell whether a budget is met */
};

void report_release(struct report *report);

/* Replaces *profile. */
void report_analyse(struct report *report, struct profile **profile, const struct trace *trace,
		    const struct query *query);
/* Says what is wrong, on standard error, unless that has been done. Takes over the warnings. */
void report_warn(struct report *report, const struct trace *trace, struct warnings *warnings);
void report_warn_of_profile(struct report *report, const struct profile *profile);

/* Begin some text on standard output. A blank line parts it from the text before. */
struct page *report_next_page(struct report *report, struct page *page);

/* The path must not be an input's. */
FILE *report_open_path(const struct report *report, const char *path);
/* A file for a table or a document of this name, which may be NULL, where /output says. */
FILE *report_open_file(const struct report *report, const char *name, const char *extension);
/* Prints its path. */
void report_commit_file(const struct report *report, FILE *out);
/* chosen has a bit for each table. */
void report_write_tables(const struct report *report, const char *name, unsigned chosen);

/* Refuse an option that needs figures of a kind which the trace lacks. unknown is one bit. */
void report_need_known(const struct trace *trace, const char *option, unsigned unknown);
/* The same for a bit of enum recorded. */
void report_need_recorded(const struct trace *trace, const char *option, unsigned needs);

/* The meter that a word names, which the trace must know. NO_INDEX if it names none. */
uint32_t report_need_meter(const struct trace *trace, const char *option, const char *word);

/* What /weight names, as one of enum weight. Elapsed time if option is NULL. */
unsigned report_need_weight(const struct trace *trace, const struct given_option *option);

/* Refuse an option that needs the calls of each path, if the trace lacks them. */
void report_need_path_calls(const struct trace *trace, const char *option);

/* Refuse a .vsps, and allow as many open files as may be needed. */
void report_need_events(const struct report *report, const char *option);

/* job_diff.c. Open the old and the new files, as report->baseline and report->trace. */
void diff_open_sides(struct report *report);
/* Set report->before and report->profile, and compare them. The rows of modules are there only
 * for TABLE_MODULE, and the whole tree only for TABLE_CALL_TREE. */
void diff_compare(struct report *report, const struct trace *baseline, const struct trace *trace,
		  int table);

#endif
