/* /diff compares two runs, and /querydifftables lists what it can compare them by. */
#include "common/text.h"
#include "report/cli/report.h"
#include "report/compare/changes.h"
#include "report/compare/compare.h"
#include "report/compare/unlike.h"

#include <stdlib.h>
#include <string.h>

static const struct diff_table {
	int table, plain; /* the table of changes, and that of one profile whose names it goes by */
	int figure;	  /* by default */
} diff_tables[] = {
	{ TABLE_DIFF, TABLE_FUNCTION, ELAPSED_EXCLUSIVE },
	{ TABLE_MODULE_DIFF, TABLE_MODULE, ELAPSED_EXCLUSIVE },
	{ TABLE_TREE_DIFF, TABLE_CALL_TREE, ELAPSED_INCLUSIVE },
};

static const struct column *column_of(int figure)
{
	const struct column *column = tables[TABLE_FUNCTION].columns;

	while (figure == FIGURE_CALLS ? column->quantity != QUANTITY_CALLS :
					column->quantity != QUANTITY_TIME || column->kind != figure)
		column++;
	return column;
}

static bool list_tables(struct report *report)
{
	(void)report;
	puts("Tables, for /difftable:");
	for (size_t i = 0; i < COUNT_OF(diff_tables); i++)
		printf("  %-10s%s\n", tables[diff_tables[i].plain].word,
		       tables[diff_tables[i].plain].name);
	puts("\nColumns of each, for /diffcolumn:");
	for (int figure = 0; figure_words[figure]; figure++)
		printf("  %-10s%-26s%s\n", figure_words[figure], column_of(figure)->attribute,
		       column_of(figure)->heading);
	puts("\nMeasures, where both files have them; own or total may stand before each:");
	for (uint32_t meter = 0; meter < METER_COUNTERS; meter++)
		printf("  %-14s%s\n", meter_word(NULL, meter), meter_title(NULL, meter));
	puts("  and the name of a counter");
	return false;
}

static const struct diff_table *read_table(const struct given_option *option)
{
	for (size_t i = 0; i < COUNT_OF(diff_tables); i++)
		if (!option || !strcasecmp(option->value, tables[diff_tables[i].plain].word) ||
		    !strcasecmp(option->value, tables[diff_tables[i].plain].name))
			return &diff_tables[i];
	option_reject(option, "the tables are function, module and calltree");
}

/* side is the table's own, unless the word says otherwise. Both traces must know the meter. */
static int read_meter(const struct report *report, const struct given_option *option, int side)
{
	const char *word = option->value;
	uint32_t meter;

	if (meter_named(report->trace, word) == NO_INDEX &&
	    (!strncasecmp(word, "own", 3) || !strncasecmp(word, "total", 5))) {
		side = strncasecmp(word, "own", 3) ? INCLUSIVE : EXCLUSIVE;
		word += strlen(side == INCLUSIVE ? "total" : "own");
	}
	meter = report_need_meter(report->trace, "/diffcolumn", word);
	if (meter == NO_INDEX ||
	    report_need_meter(report->baseline, "/diffcolumn", word) == NO_INDEX)
		option_reject(option,
			      "the columns are calls, total, own, totalcpu and cpu; " METER_WORDS
			      "; and a counter that both files have");
	return figure_of_meter(meter, side);
}

static int read_figure(const struct report *report, const struct given_option *option,
		       const struct diff_table *table)
{
	for (int figure = 0; figure_words[figure]; figure++)
		if (!strcasecmp(option->value, figure_words[figure]) ||
		    !strcasecmp(option->value, column_of(figure)->attribute) ||
		    !strcasecmp(option->value, column_of(figure)->heading))
			return figure;
	return read_meter(report, option,
			  table->figure == ELAPSED_INCLUSIVE ? INCLUSIVE : EXCLUSIVE);
}

static void read_options(struct job *job)
{
	const struct given_option *threshold = job_option(job, OPTION_DIFFTHRESHOLD);
	const char *output = options_value(&job->arguments, OPTION_DESTINATION);

	/* Visual Studio's manual writes the threshold as /diff:value. */
	array_each(option, job->arguments.options)
		if (option->spec->id == OPTION_DIFF && option->value &&
		    (!threshold || option > threshold))
			threshold = option;
	job_read_destination(job, output);
	job->tables = (unsigned)(output || job->xml || job_option(job, OPTION_CSV)) << TABLE_DIFF;
	job_check_files(job, output);
	job_read_encoding(job);
	job->print = (struct print_options){
		.top = option_count(job_option_for(job, OPTION_TOP, !job->tables,
						   "text; a table has every row")),
		.depth = option_count(job_option_for(job, OPTION_DEPTH, !job->tables,
						     "text; a table has every row")),
		.threshold =
			threshold ? (uint64_t)(option_percent(threshold, 1000000) * 100 + 0.5) : 0,
	};
}

void diff_open_sides(struct report *report)
{
	const struct job *job = &report->job;
	struct request old = job->request, new = job->request;
	char *unlikeness;

	old.source.paths = (struct filter){ job->baselines.items, job->baselines.count };
	if (!job->baselines.count) {
		if (new.source.paths.count != 2)
			die("/diff takes two files, the old and the new; or any number, with "
			    "the old ones as /baseline:file");
		old.source.paths =
			(struct filter){ new.source.paths.items++, --new.source.paths.count };
	}
	report->baseline = request_open(&old);
	report->trace = request_open(&new);
	unlikeness = describe_unlikeness(report->baseline, report->trace);
	if (unlikeness)
		say("warning: %s, so their figures differ for that reason too%s", unlikeness,
		    report->baseline->mode == report->trace->mode ?
			    "" :
			    "; only what both know is compared");
	free(unlikeness);
}

void diff_compare(struct report *report, const struct trace *baseline, const struct trace *trace,
		  int table)
{
	struct query query = report->job.request.query;

	query.grouping = GROUP_BY_LABEL;
	query.folds_inlined = true;
	query.modules_and_callers = table == TABLE_MODULE;
	query.tree_threshold = table == TABLE_CALL_TREE ? 0 : NO_PATHS;
	report_analyse(report, &report->before, baseline, &query);
	report_warn_of_profile(report, report->before);
	report_analyse(report, &report->profile, trace, &query);
	report_warn_of_profile(report, report->profile);
	must_succeed(profile_compare(report->profile, report->before));
}

static void need_figure(const struct profile *profile, int figure, bool is_tree)
{
	const struct trace *trace = profile->trace;

	if (profile->unknown & figure_unknown(figure))
		die("%s: /diffcolumn:%s: %s", trace->files.items[0].path, figure_words[figure],
		    describe_unknown(trace, NULL, figure_unknown(figure)));
	if (is_tree && figure == FIGURE_CALLS)
		report_need_path_calls(trace, "/diffcolumn:calls with /difftable:calltree");
}

/* The counter that the rows are ordered by, or else the first that both traces have. */
static uint32_t counter_shown(const struct report *report, int figure)
{
	if (figure >= figure_of_meter(METER_COUNTERS, INCLUSIVE))
		return figure_meter(figure) - METER_COUNTERS;
	for (uint32_t i = 0; i < report->trace->counters.count; i++)
		if (meter_like(report->trace, METER_COUNTERS + i, report->baseline) != NO_INDEX)
			return i;
	return 0;
}

static bool report_changes(struct report *report)
{
	const struct job *job = &report->job;
	const struct given_option *column = job_option(job, OPTION_DIFFCOLUMN);
	const struct diff_table *table = read_table(job_option(job, OPTION_DIFFTABLE));
	bool is_tree = table->plain == TABLE_CALL_TREE, of_modules = table->plain == TABLE_MODULE;
	struct profile *profile;
	struct pairs *pairs;
	struct page page;
	int figure;

	if (is_tree ? job->print.top : job->print.depth || job->request.query.by_thread)
		die(is_tree ? "/top does not go with /difftable:calltree; use /depth or "
			      "/diffthreshold" :
			      "/depth and /bythread go with /difftable:calltree");
	diff_open_sides(report);
	figure = column ? read_figure(report, column, table) : table->figure;
	diff_compare(report, report->baseline, report->trace, table->plain);
	need_figure(report->before, figure, is_tree);
	need_figure(report->profile, figure, is_tree);
	profile = report->profile;
	profile->changes.counter = counter_shown(report, figure);
	pairs = is_tree	   ? &profile->changes.tree :
		of_modules ? &profile->changes.modules :
			     &profile->changes.functions;
	must_succeed(changes_narrow(profile, pairs, figure, job->print.threshold));
	if (!is_tree)
		changes_sort(profile, pairs, figure);
	if (job->tables)
		report_write_tables(report, tables[table->table].name, 1U << table->table);
	else
		print_changes(report_next_page(report, &page), profile,
			      is_tree	 ? &profile->tree :
			      of_modules ? &profile->modules :
					   &profile->functions,
			      pairs, figure, &job->print);
	return false;
}

const struct job_kind diff_job = {
	.option = OPTION_DIFF,
	.name = "/diff",
	.takes = (const int[]){ OPTION_DIFFTHRESHOLD, OPTION_DIFFTABLE, OPTION_DIFFCOLUMN,
				OPTION_BASELINE, OPTION_TOP, OPTION_DEPTH, OPTION_XML, OPTION_CSV,
				OPTION_UTF16, OPTION_DESTINATION, NO_OPTION },
	.reads_files = true,
	.refuses = (const int[]){ OPTION_GROUPBY, OPTION_SHOWIDLE, NO_OPTION },
	.replaced = (const int[]){ OPTION_SORT, OPTION_THRESHOLD, NO_OPTION },
	.replacements = "/diffcolumn and /diffthreshold",
	.read_options = read_options,
	.perform = report_changes,
};

const struct job_kind diff_query_job = {
	.option = OPTION_QUERYDIFFTABLES,
	.name = "/querydifftables",
	.takes = (const int[]){ OPTION_DIFF, NO_OPTION },
	.perform = list_tables,
};
