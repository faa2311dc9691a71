/* Writes a profile's tables as XML that is valid against docs/vsperf-report.xsd, or its sampled
 * form. */
#include "common/xml.h"
#include "report/compare/unlike.h"
#include "report/formats/formats.h"
#include "report/table/warnings.h"

#include <stdlib.h>

struct xml_table {
	xmlTextWriter *writer;
	FILE *out;
	const struct table *table;
	bool is_sliced;
	ARRAY(const struct column *) appended;
};

static void put_cell(xmlTextWriter *writer, const struct line *line, const struct column *column)
{
	struct cell cell = line_cell(line, column);
	char number[CELL_MAX_BYTES];

	if (cell.type == CELL_TEXT)
		xml_text(writer, column->attribute, cell.text);
	else if (cell.type != CELL_NONE && cell_print(number, cell))
		xml_plain(writer, column->attribute, number);
	free(cell.owned);
}

static bool put_line(void *context, const struct line *line)
{
	const struct xml_table *xml = context;

	xml_begin(xml->writer, xml->table->element);
	for (const struct column *column = xml->table->columns; column->attribute; column++)
		put_cell(xml->writer, line, column);
	if (xml->is_sliced)
		put_cell(xml->writer, line, &slice_column);
	array_each(column, xml->appended)
		put_cell(xml->writer, line, *column);
	xml_end(xml->writer);
	return !ferror(xml->out);
}

static void put_table(xmlTextWriter *writer, FILE *out, const struct profile *profile,
		      const struct table *table)
{
	struct xml_table xml = { writer, out, table,
				 table->is_sliced && profile->query.cut.by_mark };

	for (const struct column *column = table->appended; column && column->attribute; column++)
		if (column_is_recorded(profile, column))
			array_push(xml.appended, column);
	xml_begin(writer, table->name);
	table->each_line(profile, (struct sink){ put_line, &xml });
	free(xml.appended.items);
	xml_end(writer);
}

static void put_filter(xmlTextWriter *writer, const char *name, struct filter filter)
{
	char *text;
	FILE *out = must_open_text(&text);

	for (size_t i = 0; i < filter.count; i++)
		fprintf(out, "%s%s", i ? ";" : "", filter.items[i]);
	fclose(out);
	if (filter.count)
		xml_text(writer, name, text);
	free(text);
}

static void put_query(xmlTextWriter *writer, const struct query *query)
{
	xml_plain(writer, "Raw", query->raw ? "true" : "false");
	if (query->cut.start_mark)
		xml_text(writer, "StartMark", query->cut.start_mark);
	if (query->cut.end_mark)
		xml_text(writer, "EndMark", query->cut.end_mark);
	if (query->cut.scope)
		xml_plain(writer, "MarkScope", scope_words[query->cut.scope]);
	if (query->cut.start_ns)
		xml_number(writer, "StartTime", query->cut.start_ns);
	if (query->cut.end_ns)
		xml_number(writer, "EndTime", query->cut.end_ns);
	put_filter(writer, "ProcessFilter", query->processes);
	put_filter(writer, "ThreadFilter", query->threads);
	if (query->grouping)
		xml_plain(writer, "GroupBy", grouping_words[query->grouping]);
	if (query->by_thread)
		xml_plain(writer, "ByThread", "true");
	if (query->just_my_code)
		xml_plain(writer, "JustMyCode", "true");
	if (query->folds_recursion)
		xml_plain(writer, "FoldRecursion", "true");
}

static void put_warnings(xmlTextWriter *writer, const struct profile *profile)
{
	const struct profile *before = profile->changes.before;
	struct warnings warnings;

	warnings_init(&warnings, profile);
	if (before && before->trace != profile->trace) {
		char *unlikeness = describe_unlikeness(before->trace, profile->trace);

		if (unlikeness)
			array_push(warnings.lines, unlikeness);
		if (before->faults.count)
			array_push(warnings.lines,
				   must_strdup("the baseline is damaged or unfinished"));
	}
	if (warnings.lines.count)
		xml_begin(writer, "Warnings");
	array_each(line, warnings.lines) {
		xml_begin(writer, "Warning");
		xml_text(writer, "Text", *line);
		xml_end(writer);
	}
	if (warnings.lines.count)
		xml_end(writer);
	warnings_release(&warnings);
}

void xml_write(FILE *out, const struct profile *profile, unsigned chosen)
{
	const struct profile *before = profile->changes.before;
	xmlTextWriter *writer = xml_open(out, "PerformanceReport");

	xml_plain(writer, "SchemaVersion", "1");
	xml_plain(writer, "TimeUnit", "ns");
	xml_plain(writer, "Complete",
		  profile->faults.count || (before && before->faults.count) ? "false" : "true");
	if (profile->trace->mode != RECORDED_TRACE)
		xml_plain(writer, "Mode", recording_words[profile->trace->mode]);
	put_query(writer, &profile->query);
	xml_number(writer, "Duration", profile->slice.wall_ns);
	put_warnings(writer, profile);
	for (int i = 0; i < TABLES; i++)
		if (chosen >> i & 1)
			put_table(writer, out, profile, &tables[i]);
	xml_close(writer);
}
