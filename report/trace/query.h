/* What a report asks of a trace. Start from zeroes: that is the whole run, grouped by name. */
#ifndef REPORT_TRACE_QUERY_H
#define REPORT_TRACE_QUERY_H

#include "common/progress.h"
#include "common/query/cut.h"

enum grouping {
	GROUP_BY_NAME,	/* those with one NameProfile name; unnamed ones stay apart */
	GROUP_BY_LABEL, /* also the unnamed ones with one executable, or one kernel name */
	GROUP_NONE,
};

/* As a tree_threshold: the caller shows no path. */
#define NO_PATHS UINT32_MAX

/* Whether the sums of large files are kept in the user's cache. Zeroes mean never. */
struct caching {
	uint64_t least_events; /* of one file that a query must read */
	uint32_t phases;       /* as many as a summary asks for */
};

struct query {
	struct cut cut;
	struct filter processes, threads;
	enum grouping grouping;
	bool owners_by_label; /* whatever the grouping, for the rows of functions and of the tree */
	bool by_thread, just_my_code;
	bool raw;	      /* leave the probes' overhead in */
	bool folds_inlined;   /* in the call tree too, as in every other table */
	bool folds_recursion; /* in the call tree alone, as profile/recursion.c says */
	bool shows_idle;      /* idle threads are not folded into a line; no number depends on it */

	/* What is to be worked out, beyond counts and sums. */
	uint32_t phases;   /* without by_mark: how many of the longest get totals of their own */
	bool single_calls; /* minima, maxima and percentiles, which take longer */
	bool modules_and_callers; /* the rows of modules, and of callers and callees */
	const bool *watched;	  /* by function, or NULL; needs single_calls */
	size_t slowest_calls;	  /* how many of those functions' calls are listed */

	size_t captured_calls; /* how many calls with arguments or a result are; needs single_calls
				*/
	const bool *captured;  /* by function: whose calls those may be; NULL for any */

	/* What a caller can do without, to save the memory that a large call tree takes. */
	bool skips_path_extremes; /* the rows of the tree have no minima and maxima */
	/*
	 * In hundredths of a percent. The tree may omit what lies below a row that has a smaller
	 * share of both elapsed and application time. Every row that it has keeps its figures. With
	 * single_calls, this needs skips_path_extremes.
	 */
	uint32_t tree_threshold;

	/* Only the cache asks for these, so that one reading answers many queries. */
	bool lists_each_function; /* all are watched, and slowest_calls is for each */
	uint32_t few_paths;	  /* so many keep their extremes, despite skips_path_extremes */

	struct caching caching;
	uint32_t workers; /* 0 for one on each CPU */
};

#endif
