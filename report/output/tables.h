/* The tables and their columns, described once for every format. */
#ifndef OUTPUT_TABLES_H
#define OUTPUT_TABLES_H

#include "report/analysis/profile.h"

enum quantity {
	QUANTITY_LEVEL,
	QUANTITY_FUNCTION_NAME,
	QUANTITY_TIME,
	QUANTITY_SHARE,
	QUANTITY_OVERHEAD,
	QUANTITY_LEAST,
	QUANTITY_AVERAGE,
	QUANTITY_MOST,
	QUANTITY_CALLS,
	QUANTITY_SOURCE_FILE,
	QUANTITY_LINE,
	QUANTITY_ADDRESS,
	QUANTITY_MODULE_NAME,
	QUANTITY_MODULE_PATH,
	QUANTITY_PROCESS_NAME,
	QUANTITY_PID,
};

struct column {
	const char *heading;   /* in CSV; NULL after the last column */
	const char *attribute; /* in XML */
	enum quantity quantity;
	int kind; /* an enum time_kind, or INCLUSIVE or EXCLUSIVE for overhead */
};

struct table {
	const char *word;    /* in /summary:word */
	const char *name;    /* of its file and of its XML element */
	const char *element; /* of a row */
	const struct column *columns;
	const struct rows *(*rows)(const struct profile *profile);
};

enum { TABLE_FUNCTION, TABLE_CALL_TREE, TABLES };

extern const struct table tables[TABLES];

struct cell {
	const char *text; /* users' text, as it is; NULL for a number */
	char number[24];
};

struct cell table_cell(const struct profile *profile, const struct rows *rows,
		       const struct row *row, const struct column *column);

/* A function's name, or at level 0 its process's. */
const char *row_name(const struct profile *profile, const struct row *row);

#endif
