/*
 * Writes XML elements and attributes. Text is cleaned first, since libxml2 would write control
 * bytes and bad UTF-8 as they are.
 */
#include "common/xml.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

static int write_to(void *out, const char *bytes, int size)
{
	fwrite(bytes, 1, (size_t)size, out);
	return size;
}

static void check(int result)
{
	must_succeed(result >= 0);
}

static void *allocate(size_t size)
{
	return must(malloc(size ? size : 1));
}

static void *reallocate(void *block, size_t size)
{
	return must(realloc(block, size ? size : 1));
}

/* Left to itself, libxml2 goes on after some failed allocations, and gives other text. */
void xml_prepare(void)
{
	xmlMemSetup(free, allocate, reallocate, must_strdup);
}

xmlTextWriter *xml_open(FILE *out, const char *root)
{
	xmlTextWriter *writer;

	xml_prepare();
	writer = must(xmlNewTextWriter(must(xmlOutputBufferCreateIO(write_to, NULL, out, NULL))));
	check(xmlTextWriterSetIndent(writer, 1));
	check(xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL));
	xml_begin(writer, root);
	return writer;
}

void xml_close(xmlTextWriter *writer)
{
	check(xmlTextWriterEndDocument(writer));
	xmlFreeTextWriter(writer);
}

void xml_begin(xmlTextWriter *writer, const char *element)
{
	check(xmlTextWriterStartElement(writer, (const xmlChar *)element));
}

void xml_end(xmlTextWriter *writer)
{
	check(xmlTextWriterEndElement(writer));
}

void xml_plain(xmlTextWriter *writer, const char *name, const char *value)
{
	check(xmlTextWriterWriteAttribute(writer, (const xmlChar *)name, (const xmlChar *)value));
}

void xml_text(xmlTextWriter *writer, const char *name, const char *text)
{
	char *clean = must(text_clean(text, TEXT_DOCUMENT));

	xml_plain(writer, name, clean);
	free(clean);
}

void xml_number(xmlTextWriter *writer, const char *name, uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	xml_plain(writer, name, digits);
}

void xml_content(xmlTextWriter *writer, const char *text)
{
	char *clean = must(text_clean(text, TEXT_DOCUMENT));

	check(xmlTextWriterWriteString(writer, (const xmlChar *)clean));
	free(clean);
}
