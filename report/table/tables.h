/* The tables of CSV and XML: their columns, and their lines. */
#ifndef REPORT_TABLE_TABLES_H
#define REPORT_TABLE_TABLES_H

#include "report/table/columns.h"

/* Takes a table's lines, until it returns false. */
struct sink {
	bool (*take)(void *context, const struct line *line);
	void *context;
};

struct table {
	const char *word;    /* in /summary:word */
	const char *name;    /* of its file and of its XML element */
	const char *element; /* of a line */
	const struct column *columns;
	void (*each_line)(const struct profile *profile, struct sink sink);
	bool is_sliced; /* /bymark adds slice_column */
	const struct column
		*appended; /* columns that follow that one, each if it is recorded; or NULL */
	unsigned needs;	   /* the bit of enum recorded without which it is empty, or 0 */
};

enum {
	TABLE_FUNCTION,
	TABLE_CALL_TREE,
	TABLE_CALLER_CALLEE,
	TABLE_MODULE,
	TABLE_PROCESS,
	TABLE_THREAD,
	TABLE_MARK,
	TABLE_HEADER,
	TABLE_LINE, /* these two are of samples */
	TABLE_ADDRESS,
	TABLE_LOCK, /* these four are of what a recording is asked for */
	TABLE_ALLOCATION,
	TABLE_COUNTER,
	TABLE_CAPTURE,
	TABLE_BOTTOM_UP, /* it can be large, so it is never a part of all */
	SUMMARY_TABLES,
	TABLE_CALL_TRACE = SUMMARY_TABLES,
	TABLE_DIFF, /* these three are of a profile that has been compared */
	TABLE_MODULE_DIFF,
	TABLE_TREE_DIFF,
	TABLES
};

extern const struct table tables[TABLES];
extern const struct column slice_column, ide_call_tree_columns[];

/* A bit for each table that /summary:all stands for. None of them has a line for each call. */
static inline unsigned tables_of_summary(const struct trace *trace)
{
	unsigned chosen = (1U << (trace->has_samples ? TABLE_LOCK : TABLE_LINE)) - 1;

	for (int i = TABLE_LOCK; i < TABLE_CAPTURE; i++)
		chosen |= trace->recorded & tables[i].needs ? 1U << i : 0;
	return chosen;
}

/* header.c: a name, a value and a file on each line. */
void header_each_line(const struct profile *profile, struct sink sink);

/* measure_lines.c */
void locks_each_line(const struct profile *profile, struct sink sink);
void allocations_each_line(const struct profile *profile, struct sink sink);
void counters_each_line(const struct profile *profile, struct sink sink);
void captures_each_line(const struct profile *profile, struct sink sink);

/* With the thread's own process and thread, not their groups. thread may be NO_INDEX. */
struct line line_of_thread(const struct trace *trace, uint32_t thread);

#endif
