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

static void put_table(xmlTextWriter *writer, FILE *out, const struct profile *profile,
		      const struct table *table)
{
	const struct rows *rows = table->rows(profile);

	begin(writer, table->name);
	array_each(row, rows->all) {
		begin(writer, table->element);
		for (const struct column *column = table->columns; column->heading; column++) {
			struct cell cell = table_cell(profile, rows, row, column);

			if (cell.text)
				put_text(writer, column->attribute, cell.text);
			else
				put_plain(writer, column->attribute, cell.number);
		}
		end(writer);
		if (ferror(out))
			break;
	}
	end(writer);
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
	put_plain(writer, "Raw", profile->query.raw ? "true" : "false");
	if (profile->query.start_mark)
		put_text(writer, "StartMark", profile->query.start_mark);
	if (profile->query.end_mark)
		put_text(writer, "EndMark", profile->query.end_mark);
	put_number(writer, "Duration", profile->slice.wall_ns);
	put_warnings(writer, profile);
	for (int i = 0; i < TABLES; i++)
		if (chosen >> i & 1)
			put_table(writer, out, profile, &tables[i]);
	check(xmlTextWriterEndDocument(writer));
	xmlFreeTextWriter(writer);
}
