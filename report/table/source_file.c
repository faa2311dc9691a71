/* Splits a source file into lines, and tells whether it can still be the one that was compiled. */
#include "report/table/source_file.h"

#include "common/program.h"
#include "common/textfile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TAB_COLUMNS = 4 };

static char *without_tabs(const char *text, size_t size)
{
	ARRAY(char) line = { 0 };

	size -= size && text[size - 1] == '\r';
	for (size_t i = 0; i < size; i++) {
		do
			array_push(line, (char)(text[i] == '\t' ? ' ' : text[i]));
		while (text[i] == '\t' && line.count % TAB_COLUMNS);
	}
	array_push(line, 0);
	return line.items;
}

static bool is_newer(const struct stat *info, const struct trace *trace)
{
	uint64_t changed_ns =
		(uint64_t)info->st_mtim.tv_sec * 1000000000 + (uint64_t)info->st_mtim.tv_nsec;

	array_each(file, trace->files)
		if (file->start_realtime_ns && changed_ns > file->start_realtime_ns)
			return true;
	return false;
}

void source_file_init(struct source_file *source, const struct trace *trace, const char *path,
		      uint64_t last_line)
{
	struct stat info;
	char *text;

	*source = (struct source_file){ 0 };
	/* The path is the recording's, and a pipe or a device might never end. */
	if (!stat(path, &info) && !S_ISREG(info.st_mode)) {
		source->problem = must_format("cannot read %s: it is not a regular file", path);
		return;
	}
	text = textfile_read(path);
	if (!text) {
		source->problem = must_format("cannot read %s: %s", path, textfile_problem());
		return;
	}
	for (const char *at = text; *at; at += *at == '\n') {
		size_t size = strcspn(at, "\n");

		array_push(source->lines, without_tabs(at, size));
		at += size;
	}
	free(text);
	if (last_line > source->lines.count)
		source->problem = must_format(
			"%s is shorter than the file that was compiled, so its lines may not match",
			path);
	else if (!stat(path, &info) && is_newer(&info, trace))
		source->problem = must_format(
			"%s is newer than the recording, so its lines may not match", path);
}

void source_file_release(struct source_file *source)
{
	array_each(line, source->lines)
		free(*line);
	free(source->lines.items);
	free(source->problem);
}
