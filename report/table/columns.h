/* Columns, lines and cells: what a table shows, whatever format it is written in. */
#ifndef REPORT_TABLE_COLUMNS_H
#define REPORT_TABLE_COLUMNS_H

#include "common/units.h"
#include "report/profile/steps.h"

enum quantity {
	/* Of a row. A column's kind says which time, or which percentile. */
	QUANTITY_TIME,
	QUANTITY_SHARE,
	QUANTITY_OVERHEAD,
	QUANTITY_LEAST,
	QUANTITY_AVERAGE,
	QUANTITY_MOST,
	QUANTITY_PERCENTILE,
	QUANTITY_WAITING,
	QUANTITY_BLOCKED,
	QUANTITY_READY,
	QUANTITY_SAMPLES,
	QUANTITY_SAMPLE_SHARE,
	QUANTITY_CALLS,

	/* Of a row's meters. A column's kind is a METER_KIND. */
	QUANTITY_METER,
	QUANTITY_METER_SHARE,

	QUANTITY_FUNCTION_NAME,
	QUANTITY_PARTIAL,
	QUANTITY_INLINED,
	QUANTITY_ALIASES,
	QUANTITY_SOURCE_FILE,
	QUANTITY_LINE,
	QUANTITY_ADDRESS,
	QUANTITY_MODULE_NAME,
	QUANTITY_MODULE_PATH,

	/* Of a group. A column's kind says which spread. */
	QUANTITY_UNIQUE_ID,
	QUANTITY_ID,
	QUANTITY_LABEL,
	QUANTITY_BEGIN,
	QUANTITY_END,
	QUANTITY_MEMBERS,
	QUANTITY_MEMBER_IDS,
	QUANTITY_GROUP_TOTAL,
	QUANTITY_GROUP_SAMPLES,
	QUANTITY_GROUP_READY,
	QUANTITY_GROUP_CPU,
	QUANTITY_GROUP_PEAK,
	QUANTITY_MEMBER_LEAST,
	QUANTITY_MEMBER_MEAN,
	QUANTITY_MEMBER_MOST,

	QUANTITY_SITE_SAMPLES,
	QUANTITY_SITE_SHARE,
	QUANTITY_SITE_TIME,
	QUANTITY_SITE_ADDRESS,
	QUANTITY_SITE_FILE,
	QUANTITY_SITE_LINE,
	QUANTITY_SITE_INLINED,

	QUANTITY_MARKER,
	QUANTITY_MARK_TEXT,
	QUANTITY_EXTERNAL,

	/* What the line itself holds. */
	QUANTITY_TEXT,
	QUANTITY_LEVEL,
	QUANTITY_TIMESTAMP,
	QUANTITY_PROCESS_NAME,
	QUANTITY_PID,
	QUANTITY_THREAD_NAME,
	QUANTITY_TID,
	QUANTITY_CALL_PATH,
	QUANTITY_COUNT,
	QUANTITY_DURATION, /* a column's kind says which */
	QUANTITY_SUBJECT_NAME,
	QUANTITY_SUBJECT_KIND,
	QUANTITY_SUBJECT_FILE,
	QUANTITY_SUBJECT_LINE,
	QUANTITY_COUNTER_NAME,
	QUANTITY_ARGUMENTS,
	QUANTITY_RESULT,
	QUANTITY_SLICE,
};

static inline bool quantity_is_wait(enum quantity quantity)
{
	return quantity >= QUANTITY_WAITING && quantity <= QUANTITY_READY;
}

/* side is INCLUSIVE or EXCLUSIVE. */
#define METER_KIND(meter, side) (2 * (int)(meter) + (side))

/* In a comparison, of a row's times and calls. */
enum side { SIDE_NOW, SIDE_BEFORE, SIDE_CHANGE };

struct column {
	const char *heading;   /* in CSV; NULL if it is in XML only */
	const char *attribute; /* in XML; NULL after the last column */
	enum quantity quantity;
	int kind;
	enum side side;
};

/* One line of a table. Each table fills in what its columns need. */
struct line {
	const struct profile *profile;
	const struct rows *rows;
	const struct row *row, *before; /* in a comparison, one of them may be NULL */
	const struct trace_function *function;
	unsigned unknown;		/* in a comparison, on either side */
	const struct profile *compared; /* the later profile of a pair, which knows the earlier */
	uint32_t counter; /* what a column of the first counter shows instead, from 0 */
	const struct trace_subject *subject;
	uint64_t count, durations_ns[2];
	const struct site *site;
	const struct group_table *groups;
	const struct group_row *group;
	const struct trace_mark *mark;
	const char *texts[3];
	const char *name; /* in place of a function's */
	struct member process, thread;
	uint64_t time_ns;
	uint32_t level, piece;
};

enum cell_type {
	CELL_NONE, /* it is unknown, or does not apply */
	CELL_TEXT,
	CELL_NUMBER, /* an id or the like, which is never grouped */
	CELL_SIGNED,
	CELL_COUNT,
	CELL_TIME,
	CELL_BYTES,
	CELL_SHARE, /* in hundredths of a percent */
	CELL_ADDRESS,
};

struct cell {
	enum cell_type type;
	uint64_t value;
	const char *text; /* users' text, as it is */
	char *owned;	  /* for the caller to free */
	bool is_time;	  /* a signed one is a change in a time */
};

struct cell line_cell(const struct line *line, const struct column *column);

/* Whether the recordings have what an appended column shows. If not, the column is left out. */
bool column_is_recorded(const struct profile *profile, const struct column *column);

/* The bit of enum unknown that would hide a quantity of a row. */
unsigned quantity_unknown(enum quantity quantity);

/* A line for one of the profile's addresses or lines. */
struct line line_of_site(const struct profile *profile, const struct site *site);

/* A line for one of these rows, which shows the row's own function. */
struct line line_of_row(const struct profile *profile, const struct rows *rows,
			const struct row *row);

/*
 * Whether a row's calls are not all counted: its function lost its counter, or its caller its
 * probes.
 */
bool line_is_partial(const struct line *line);

/* A line for a pair of profile->changes. A vanished row's line is of the earlier profile. */
struct line line_of_pair(const struct profile *profile, const struct rows *rows,
			 const struct pair *pair);

/* Write a number as CSV and XML do. Returns its length. */
enum { CELL_MAX_BYTES = 32 };
size_t cell_print(char out[CELL_MAX_BYTES], struct cell cell);

/* As options and XML spell each enum grouping. The list ends in NULL. */
extern const char *const grouping_words[];

/* meter_cells.c. For QUANTITY_METER and QUANTITY_METER_SHARE. */
struct cell meter_cell(const struct line *line, const struct column *column);

/* A meter's value in its unit, for people to read. */
struct figure meter_figure(uint32_t meter, uint64_t value);

/* row_names.c has the rest. "mutex", "counter" and so on. */
const char *subject_kind(const struct trace_subject *subject);

/* What stands for the function of a measure that had no frame. */
#define NO_FUNCTION_NAME "[no recorded function]"

/*
 * The frames down to a row of the tree, in a profile that has measures: any thread group, and the
 * functions. The caller frees it.
 */
char *row_path(const struct profile *profile, const struct row *row, const char *separator);

/* What follows the name of an inlined frame. */
#define INLINED_NOTE " (inlined)"

/* A function's name, or else its process's or its thread group's. */
const char *row_name(const struct profile *profile, const struct row *row);

/* "worker x9", or "app (1234)". The caller frees it. */
char *group_title(const struct group *group);
/* Of a row's process group, or of those threads of a thread group's row that are in it. */
char *row_group_title(const struct profile *profile, const struct row *row);
char *group_row_title(const struct profile *profile, const struct group_table *table,
		      const struct group_row *row);

/* Its id as a filter takes it, and among several files, its file. The caller frees it. */
char *member_title(const struct trace *trace, enum member_kind kind, uint32_t index);

/* As in: 1 "load" -> 2 "save". The caller frees it. */
char *phase_name(const struct phase *phase, const char *arrow);

#endif
