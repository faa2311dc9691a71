/* Reads the source file that a recording names. Lack of memory ends the program. */
#ifndef REPORT_TABLE_SOURCE_FILE_H
#define REPORT_TABLE_SOURCE_FILE_H

#include "report/trace/trace.h"

struct source_file {
	ARRAY(char *) lines; /* users' text, not yet cleaned, with spaces for tabs */
	char *problem;	     /* why it has no lines, or why they may be the wrong ones; or NULL */
};

/* last_line is the highest that the recording has for it. Release it either way. */
void source_file_init(struct source_file *source, const struct trace *trace, const char *path,
		      uint64_t last_line);
void source_file_release(struct source_file *source);

/* Lines count from 1. NULL if there is no such line. */
static inline const char *source_file_line(const struct source_file *source, uint64_t line)
{
	return line - 1 < source->lines.count ? source->lines.items[line - 1] : NULL;
}

#endif
