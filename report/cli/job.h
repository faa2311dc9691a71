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
	OPTION_BOTTOMUP,
	OPTION_FUNCTIONS,
	OPTION_CALLERS,
	OPTION_SLOWEST,
	OPTION_LINES,
	OPTION_ANNOTATE,
	OPTION_GROUPS,
	OPTION_PRINTMARKS,
	OPTION_REMOVED,
	OPTION_LOCKS,
	OPTION_ALLOCS,
	OPTION_COUNTER,
	OPTION_CAPTURE,
	OPTION_PROCESSES,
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
	OPTION_SPREAD,
	OPTION_PAIRED,
	OPTION_CONFIDENCE,
	OPTION_NOISY,
	OPTION_JUNIT,
	OPTION_MARKDOWN,
	OPTION_EXPORT,
	OPTION_WEIGHT,
	OPTION_NOSOURCE,
};

#define USE_A_BUDGET "put limits in a file, and check them with /budget"
#define TABLE_WORDS                                                                           \
	"function, calltree, callercallee, module, process, thread, mark, header, line, ip, " \
	"lock, allocation, counter, capture, bottomup and all"
#define SORT_WORDS                                                                                 \
	"total, own, totalcpu, cpu, waiting, blocked, ready, calls, mean, median, p90, p99, max, " \
	"samples and name"

/* Ends a list of option ids. */
enum { NO_OPTION = -1 };

struct job {
	const struct job_kind *kind;
	struct arguments arguments;
	struct request request;
	ARRAY(const char *) baselines;

	/* Text, for standard output. */
	bool summary, marks, groups, removed, tree, functions, lines, locks, allocs, processes;
	const struct given_option *bottom_up, *callers, *slowest, *annotate, *counter, *capture;
	struct print_options print;

	/* Files. */
	struct destination destination;
	unsigned tables; /* a bit for each */
	bool wants_all;	 /* which may be more tables, once the trace is known */
	enum csv_dialect dialect;
	bool xml, one_document, summary_file, exclude_file;

	bool utf16;
};

struct report;

/*
 * One thing that vsperfreport can do. To add one, define it in a job_*.c and list it in
 * command_line.c.
 */
struct job_kind {
	int option;			 /* which asks for it */
	const char *name;		 /* that option, for messages */
	const int *takes;		 /* its other options */
	bool reads_files;		 /* it needs some, and takes the options of a request too */
	const int *refuses;		 /* those of a request that it does not take, or NULL */
	const int *replaced;		 /* options for which it has its own, or NULL */
	const char *replacements;	 /* its own, for the message */
	const char *value;		 /* that its option must have, or NULL for any */
	const struct job_kind *includes; /* another whose options it takes too, or NULL */
	/* Fill in the job from its options, before any file is read. May be NULL. */
	void (*read_options)(struct job *job);
	/* Returns whether a check has failed. */
	bool (*perform)(struct report *report);
};

extern const struct job_kind tables_job, diff_job, diff_query_job, gate_job, export_job, html_job;

void job_release(struct job *job);

/* The last option given with this id, or NULL. */
const struct given_option *job_option(const struct job *job, int id);
/* The same, but it is refused unless it applies. The message says that it goes with needed. */
const struct given_option *job_option_for(const struct job *job, int id, bool applies,
					  const char *needed);
/* 0 if option is NULL. */
uint64_t option_count(const struct given_option *option);

/* In this order, with job->tables set after the first. output is the value of /output, or NULL. */
void job_read_destination(struct job *job, const char *output);
void job_check_files(const struct job *job, const char *output);
void job_read_encoding(struct job *job);

/* Whether it asks for a list of measures, of captured calls or of processes. */
static inline bool job_prints_measures(const struct job *job)
{
	return job->locks || job->allocs || job->counter || job->capture || job->processes;
}

/* Whether it asks for text that is made from the same profile as tables are. */
static inline bool job_prints_rows(const struct job *job)
{
	return job->groups || job->removed || job->tree || job->bottom_up || job->functions ||
	       job->callers || job->slowest || job->lines || job->annotate ||
	       job_prints_measures(job);
}

#endif
