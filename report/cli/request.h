/*
 * The options that say which files are read, and which part of them: those that every program with
 * a report has in common. Failures end the program with a message.
 */
#ifndef REPORT_CLI_REQUEST_H
#define REPORT_CLI_REQUEST_H

#include "common/program.h"
#include "common/query/cut_options.h"
#include "common/words.h"
#include "report/profile/profile.h"

enum {
	OPTION_BYMARK = OPTION_AFTER_CUT,
	OPTION_JUSTMYCODE,
	OPTION_GROUPBY,
	OPTION_BYTHREAD,
	OPTION_FOLDRECURSION,
	OPTION_SHOWIDLE,
	OPTION_RAW,
	OPTION_DEBUGSYMPATH,
	OPTION_SLOWCALL,
	OPTION_WHOLEWINDOW,
	OPTION_AFTER_REQUEST
};

/* A command has these and cut_options. */
extern const struct option_spec request_options[];

struct request {
	struct trace_source source;
	struct query query;
	struct choices choices;
	bool explains_symbols;
	bool wants_slow_call, wants_whole_window;
};

/* The arguments' words are the files. They must outlive the request. */
void request_init(struct request *request, const struct arguments *arguments);
void request_release(struct request *request);

/*
 * Open the files, and check that each mark and filter finds something in them. NULL if cancelled.
 */
struct trace *request_open(const struct request *request);
/* The same after trace_open, which has given either trace or failure. */
void request_check(const struct request *request, const struct trace *trace,
		   const struct fault *failure);

/* What the summary and the browser show first: the query, or else a snapshot's slow call. */
struct query request_opening_query(const struct request *request, const struct trace *trace);

/* Add the vsperfreport command that asks this query of these files. */
void words_add_query(struct words *words, const struct trace_source *source,
		     const struct query *query);

/*
 * The vsperfreport command for the files on one time line, quoted for a shell. The caller frees it.
 */
char *request_command(const struct request *request, const struct trace *trace, uint32_t timeline);

#endif
