/*
 * Writing XML to a stream, through libxml2, which escapes markup but checks nothing else. A failed
 * write stays in the stream, for its owner to report. Lack of memory ends the program.
 */
#ifndef COMMON_XML_H
#define COMMON_XML_H

#include "common/program.h"

#include <libxml/xmlwriter.h>
#include <stdint.h>
#include <stdio.h>

/* Before any other use of libxml2 than this. */
void xml_prepare(void);

xmlTextWriter *xml_open(FILE *out, const char *root);
void xml_close(xmlTextWriter *writer);

void xml_begin(xmlTextWriter *writer, const char *element);
void xml_end(xmlTextWriter *writer);

/* Attributes. A plain value is our own; a text may hold any bytes. */
void xml_plain(xmlTextWriter *writer, const char *name, const char *value);
void xml_text(xmlTextWriter *writer, const char *name, const char *text);
void xml_number(xmlTextWriter *writer, const char *name, uint64_t value);

/* What an element holds. It may be any bytes. */
void xml_content(xmlTextWriter *writer, const char *text);

#endif
