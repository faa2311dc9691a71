/* Reads which text and which files the default job is to make of one profile. */
#include "report/cli/table_options.h"

#include <string.h>

#define NO_ALLOCATIONS "blocks have no types or lifetimes; /summary:allocation has their call paths"

/* Those that every recording has. */
enum { ALL_TABLES = (1 << TABLE_LINE) - 1 };

static void refuse_visual_studios(const char *word, size_t length)
{
	static const char *const absent[][2] = {
		{ "type", NO_ALLOCATIONS },
		{ "life", NO_ALLOCATIONS },
		{ "contention",
		  "/summary:lock has the waits and the holders of a recording with /locks" },
		{ "rulewarnings", USE_A_BUDGET },
		{ "etw", "no system events are recorded; perf record has those" },
	};

	for (size_t i = 0; i < COUNT_OF(absent); i++)
		if (length == strlen(absent[i][0]) && !strncasecmp(word, absent[i][0], length))
			die("/summary:%s is not supported here: %s", absent[i][0], absent[i][1]);
}

static unsigned read_tables(const struct given_option *option)
{
	unsigned chosen = 0;

	for (const char *at = option->value; at;) {
		size_t length = strcspn(at += strspn(at, " "), ", ");
		unsigned named = length == 3 && !strncasecmp(at, "all", 3) ? ALL_TABLES : 0;

		for (int i = 0; i < SUMMARY_TABLES; i++)
			if (length == strlen(tables[i].word) &&
			    !strncasecmp(at, tables[i].word, length))
				named = 1U << i;
		if (!named)
			refuse_visual_studios(at, length);
		at += length + strspn(at + length, " ");
		if (!named || (*at && *at != ','))
			option_reject(option, "the tables are " TABLE_WORDS);
		chosen |= named;
		at = *at ? at + 1 : NULL;
	}
	return chosen;
}

static void read_printing(struct job *job)
{
	const struct given_option *top, *sort, *depth, *threshold;
	bool has_rows;

	job->marks = job_option(job, OPTION_PRINTMARKS);
	job->groups = job_option(job, OPTION_GROUPS);
	job->removed = job_option(job, OPTION_REMOVED);
	job->tree = job_option(job, OPTION_TREE);
	job->bottom_up = job_option(job, OPTION_BOTTOMUP);
	job->functions = job_option(job, OPTION_FUNCTIONS);
	job->callers = job_option(job, OPTION_CALLERS);
	job->slowest = job_option(job, OPTION_SLOWEST);
	job->lines = job_option(job, OPTION_LINES);
	job->annotate = job_option(job, OPTION_ANNOTATE);
	job->locks = job_option(job, OPTION_LOCKS);
	job->allocs = job_option(job, OPTION_ALLOCS);
	job->counter = job_option(job, OPTION_COUNTER);
	job->capture = job_option(job, OPTION_CAPTURE);
	job->processes = job_option(job, OPTION_PROCESSES);
	has_rows = job->tree || job->bottom_up || job->functions || job->callers;
	top = job_option_for(
		job, OPTION_TOP,
		has_rows || job->slowest || job->lines || job->groups || job_prints_measures(job),
		"/tree, /bottomup, /functions, /callers, /slowest, /lines, /groups, /locks, "
		"/allocs, /counter, /capture or /pstree");
	sort = job_option_for(job, OPTION_SORT, has_rows,
			      "/tree, /bottomup, /functions or /callers");
	depth = job_option_for(job, OPTION_DEPTH, job->tree || job->bottom_up || job->processes,
			       "/tree, /bottomup or /pstree");
	threshold = job_option_for(job, OPTION_THRESHOLD, has_rows || job->lines,
				   "/tree, /bottomup, /functions, /callers or /lines");
	job_option_for(job, OPTION_WEIGHT, job->tree || job->bottom_up,
		       "/export, /tree or /bottomup");
	job->print = (struct print_options){
		.sort = sort ? statistic_named(sort->value) : NULL,
		.top = option_count(top),
		.depth = option_count(depth),
		.threshold = threshold ? (uint64_t)(option_percent(threshold, 100) * 100 + 0.5) : 0,
		.has_threshold = threshold,
	};
	if (job->print.sort == &statistics[STATISTIC_TOTAL_CPU])
		job->print.weight = WEIGHT_CPU;
	if (sort && !job->print.sort)
		option_reject(sort, "the columns are " SORT_WORDS);
	if (sort && job->print.sort->column.quantity == QUANTITY_PERCENTILE &&
	    (job->tree || job->bottom_up || job->callers))
		option_reject(sort, "only /functions has percentiles");
	if (sort && job->bottom_up && statistic_needs_single_calls(job->print.sort))
		option_reject(sort, "/bottomup has no figures of single calls");
}

/* A bare /summary, or no option at all, is text unless it is sent to a file. */
static void choose_tables(struct job *job, const char *output)
{
	bool is_bare = false, to_files = output && job->destination.kind != TO_STANDARD_OUTPUT;

	array_each(option, job->arguments.options) {
		if (option->spec->id == OPTION_SUMMARY)
			job->tables |= read_tables(option);
		is_bare |= option->spec->id == OPTION_SUMMARY && !option->value;
	}
	job->tables |= (unsigned)(job_option(job, OPTION_CALLTRACE) != NULL) << TABLE_CALL_TRACE;
	is_bare |= !job->tables && !job->summary_file && !job->exclude_file && !job->marks &&
		   !job_prints_rows(job);
	job->one_document = job->xml && (is_bare || job->destination.kind != TO_PREFIX);
	if (is_bare && job->xml)
		job->tables |= ALL_TABLES;
	else if (is_bare && (to_files || job_option(job, OPTION_CSV)))
		job->tables |= 1U << TABLE_FUNCTION;
	else
		job->summary = is_bare;
	job->wants_all = (job->tables & ALL_TABLES) == ALL_TABLES;
}

static void read_files(struct job *job)
{
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	job_read_destination(job, output);
	job->summary_file = job_option(job, OPTION_SUMMARYFILE);
	job->exclude_file = job_option(job, OPTION_EXCLUDEFILE);
	choose_tables(job, output);
	job_check_files(job, output);
	job_read_encoding(job);
}

void table_options_read(struct job *job)
{
	static const int narrowing[] = { OPTION_PROCESS,  OPTION_THREAD,	OPTION_GROUPBY,
					 OPTION_BYTHREAD, OPTION_FOLDRECURSION, OPTION_SHOWIDLE };

	read_printing(job);
	read_files(job);
	job_option_for(job, OPTION_SLICES, job->summary_file, "/summaryfile");
	for (size_t i = 0; i < COUNT_OF(narrowing); i++)
		job_option_for(job, narrowing[i], !job->summary_file,
			       "reading a .vsps, not with /summaryfile, which keeps every process, "
			       "thread and path");
}
