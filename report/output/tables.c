/* Headings, their order and attribute names are relied on by users' parsers. */
#include "report/output/tables.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>

/* clang-format off */
#define COLUMN(heading, attribute, quantity) { heading, attribute, QUANTITY_##quantity, 0 }

#define EACH_TIME(X) \
	X("Elapsed Inclusive Time", "InclusiveElapsedTime", ELAPSED_INCLUSIVE), \
	X("Elapsed Exclusive Time", "ExclusiveElapsedTime", ELAPSED_EXCLUSIVE), \
	X("Application Inclusive Time", "InclusiveApplicationTime", APPLICATION_INCLUSIVE), \
	X("Application Exclusive Time", "ExclusiveApplicationTime", APPLICATION_EXCLUSIVE)
#define TOTAL(heading, attribute, kind) { heading, attribute, QUANTITY_TIME, kind }
#define SHARE(heading, attribute, kind) { heading " %", attribute "Percent", QUANTITY_SHARE, kind }
#define PER_CALL(heading, attribute, kind) \
	{ "Min " heading, "Min" attribute, QUANTITY_LEAST, kind }, \
	{ "Avg " heading, "Avg" attribute, QUANTITY_AVERAGE, kind }, \
	{ "Max " heading, "Max" attribute, QUANTITY_MOST, kind }

#define MEASURES \
	EACH_TIME(TOTAL), \
	EACH_TIME(SHARE), \
	{ "Time Inclusive Probe Overhead", "InclusiveProbeOverhead", QUANTITY_OVERHEAD, INCLUSIVE }, \
	{ "Time Exclusive Probe Overhead", "ExclusiveProbeOverhead", QUANTITY_OVERHEAD, EXCLUSIVE }, \
	EACH_TIME(PER_CALL), \
	COLUMN("Number of Calls", "NumCalls", CALLS)

#define NAME COLUMN("Function Name", "FunctionName", FUNCTION_NAME)
#define ADDRESS COLUMN("Function Address", "FunctionAddress", ADDRESS)
#define SOURCE \
	COLUMN("Source File", "SourceFile", SOURCE_FILE), \
	COLUMN("Function Line Number", "LineNumber", LINE)
#define MODULE \
	COLUMN("Module Name", "ModuleName", MODULE_NAME), \
	COLUMN("Module Path", "ModulePath", MODULE_PATH)
#define PROCESS \
	COLUMN("Process Name", "ProcessName", PROCESS_NAME), \
	COLUMN("Process ID", "PID", PID)

static const struct column function_columns[] = {
	NAME, MEASURES, SOURCE, ADDRESS, MODULE, PROCESS, { 0 }
};

static const struct column call_tree_columns[] = {
	COLUMN("Level", "Level", LEVEL), NAME, MEASURES, SOURCE, MODULE, ADDRESS, PROCESS, { 0 }
};
/* clang-format on */

static const struct rows *function_rows(const struct profile *profile)
{
	return &profile->functions;
}

static const struct rows *call_tree_rows(const struct profile *profile)
{
	return &profile->tree;
}

const struct table tables[TABLES] = {
	[TABLE_FUNCTION] = { "function", "FunctionSummary", "Function", function_columns,
			     function_rows },
	[TABLE_CALL_TREE] = { "calltree", "CallTreeSummary", "CallTree", call_tree_columns,
			      call_tree_rows },
};

const char *row_name(const struct profile *profile, const struct row *row)
{
	if (row->function == NO_INDEX)
		return profile->owners.all.items[row->owner].label;
	return profile->trace->functions.items[row->function].name;
}

static const struct trace_function *function_of(const struct profile *profile,
						const struct row *row)
{
	static const struct trace_function none = { .file = "", .module_path = "" };

	return row->function == NO_INDEX ? &none : &profile->trace->functions.items[row->function];
}

static const char *text_in(const struct profile *profile, const struct row *row,
			   enum quantity quantity)
{
	switch (quantity) {
	case QUANTITY_FUNCTION_NAME:
		return row_name(profile, row);
	case QUANTITY_SOURCE_FILE:
		return function_of(profile, row)->file;
	case QUANTITY_MODULE_NAME:
		return path_base_name(function_of(profile, row)->module_path);
	case QUANTITY_MODULE_PATH:
		return function_of(profile, row)->module_path;
	case QUANTITY_PROCESS_NAME:
		return profile->owners.all.items[row->owner].label;
	default:
		return NULL;
	}
}

static uint64_t number_in(const struct profile *profile, const struct rows *rows,
			  const struct row *row, const struct column *column)
{
	switch (column->quantity) {
	case QUANTITY_LEVEL:
		return row->level;
	case QUANTITY_TIME:
		return row->time_ns[column->kind];
	case QUANTITY_SHARE:
		return row_share(profile, row, column->kind);
	case QUANTITY_OVERHEAD:
		return row->overhead_ns[column->kind];
	case QUANTITY_LEAST:
		return row_least_ns(rows, row, column->kind);
	case QUANTITY_AVERAGE:
		return row_average_ns(row, column->kind);
	case QUANTITY_MOST:
		return row_most_ns(rows, row, column->kind);
	case QUANTITY_CALLS:
		return row->calls;
	case QUANTITY_LINE:
		return function_of(profile, row)->line;
	case QUANTITY_ADDRESS:
		return function_of(profile, row)->address;
	default:
		return profile->owners.all.items[row->owner].id;
	}
}

struct cell table_cell(const struct profile *profile, const struct rows *rows,
		       const struct row *row, const struct column *column)
{
	struct cell cell = { .text = text_in(profile, row, column->quantity) };
	uint64_t value = cell.text ? 0 : number_in(profile, rows, row, column);

	if (column->quantity == QUANTITY_SHARE)
		snprintf(cell.number, sizeof(cell.number), "%" PRIu64 ".%02u", value / 100,
			 (unsigned)(value % 100));
	else if (column->quantity == QUANTITY_ADDRESS)
		snprintf(cell.number, sizeof(cell.number), "0x%016" PRIX64, value);
	else if (!cell.text)
		snprintf(cell.number, sizeof(cell.number), "%" PRIu64, value);
	return cell;
}
