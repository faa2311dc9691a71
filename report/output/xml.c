/* XML, valid against docs/vsperf-report.xsd. libxml2 escapes markup but checks nothing else. */
#include "common/program.h"
#include "common/text.h"
#include "report/output/formats.h"
#include "report/output/warnings.h"

#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>

/* A failure stays in the stream for the caller to report, so that libxml2 prints nothing. */
static int write_to(void *out, const char *bytes, int size)
{
	fwrite(bytes, 1, (size_t)size, out);
	return size;
}

static void check(int result)
{
	must_succeed(result >= 0);
}

static void put_plain(xmlTextWriter *writer, const char *name, const char *value)
{
	check(xmlTextWriterWriteAttribute(writer, (const xmlChar *)name, (const xmlChar *)value));
}

static void put_text(xmlTextWriter *writer, const char *name, const char *text)
{
	char *clean = must(text_clean(text, TEXT_DOCUMENT));

	put_plain(writer, name, clean);
	free(clean);
}

static void put_number(xmlTextWriter *writer, const char *name, uint64_t value)
{
	check(xmlTextWriterWriteFormatAttribute(writer, (const xmlChar *)name, "%" PRIu64, value));
}

static void begin(xmlTextWriter *writer, const char *name)
{
	check(xmlTextWriterStartElement(writer, (const xmlChar *)name));
}

static void end(xmlTextWriter *writer)
{
	check(xmlTextWriterEndElement(writer));
}

struct xml_table {
	xmlTextWriter *writer;
	FILE *out;
	const struct table *table;
	bool is_sliced;
};

static void put_cell(xmlTextWriter *writer, const struct line *line, const struct column *column)
{
	struct cell cell = line_cell(line, column);
	char number[CELL_MAX_BYTES];

	if (cell.type == CELL_TEXT)
		put_text(writer, column->attribute, cell.text);
	else if (cell.type != CELL_NONE && cell_print(number, cell))
		put_plain(writer, column->attribute, number);
	free(cell.owned);
}

static bool put_line(void *context, const struct line *line)
{
	const struct xml_table *xml = context;

	begin(xml->writer, xml->table->element);
	for (const struct column *column = xml->table->columns; column->attribute; column++)
		put_cell(xml->writer, line, column);
	if (xml->is_sliced)
		put_cell(xml->writer, line, &slice_column);
	end(xml->writer);
	return !ferror(xml->out);
}

static void put_table(xmlTextWriter *writer, FILE *out, const struct profile *profile,
		      const struct table *table)
{
	struct xml_table xml = { writer, out, table,
				 table->is_sliced && profile->query.cut.by_mark };

	begin(writer, table->name);
	table->each_line(profile, (struct sink){ put_line, &xml });
	end(writer);
}

static void put_filter(xmlTextWriter *writer, const char *name, struct filter filter)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < filter.count; i++)
		fprintf(out, "%s%s", i ? ";" : "", filter.items[i]);
	fclose(out);
	if (filter.count)
		put_text(writer, name, must(text));
	free(text);
}

static void put_query(xmlTextWriter *writer, const struct query *query)
{
	put_plain(writer, "Raw", query->raw ? "true" : "false");
	if (query->cut.start_mark)
		put_text(writer, "StartMark", query->cut.start_mark);
	if (query->cut.end_mark)
		put_text(writer, "EndMark", query->cut.end_mark);
	if (query->cut.scope)
		put_plain(writer, "MarkScope", scope_words[query->cut.scope]);
	if (query->cut.start_ns)
		put_number(writer, "StartTime", query->cut.start_ns);
	if (query->cut.end_ns)
		put_number(writer, "EndTime", query->cut.end_ns);
	put_filter(writer, "ProcessFilter", query->processes);
	put_filter(writer, "ThreadFilter", query->threads);
	if (query->grouping)
		put_plain(writer, "GroupBy", grouping_words[query->grouping]);
	if (query->by_thread)
		put_plain(writer, "ByThread", "true");
	if (query->just_my_code)
		put_plain(writer, "JustMyCode", "true");
}

static void put_warnings(xmlTextWriter *writer, const struct profile *profile)
{
	struct warnings warnings;

	warnings_init(&warnings, profile);
	if (warnings.lines.count)
		begin(writer, "Warnings");
	array_each(line, warnings.lines) {
		begin(writer, "Warning");
		put_text(writer, "Text", *line);
		end(writer);
	}
	if (warnings.lines.count)
		end(writer);
	warnings_release(&warnings);
}

void xml_write(FILE *out, const struct profile *profile, unsigned chosen)
{
	xmlTextWriter *writer =
		must(xmlNewTextWriter(must(xmlOutputBufferCreateIO(write_to, NULL, out, NULL))));

	check(xmlTextWriterSetIndent(writer, 1));
	check(xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL));
	begin(writer, "PerformanceReport");
	put_plain(writer, "SchemaVersion", "1");
	put_plain(writer, "TimeUnit", "ns");
	put_plain(writer, "Complete", profile->faults.count ? "false" : "true");
	put_query(writer, &profile->query);
	put_number(writer, "Duration", profile->slice.wall_ns);
	put_warnings(writer, profile);
	for (int i = 0; i < TABLES; i++)
		if (chosen >> i & 1)
			put_table(writer, out, profile, &tables[i]);
	check(xmlTextWriterEndDocument(writer));
	xmlFreeTextWriter(writer);
}
