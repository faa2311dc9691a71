/*
 * Writes the sampled lines, and the text of the hottest with a little around each. A page is passed
 * on, so it holds no more of the source than that.
 */
#include "report/html/sheet.h"

#include "report/table/source_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	CONTEXT_LINES = 2, /* as in page/lines.js */
	QUOTED_OF_SCOPE = 200,
	MOST_QUOTED = 1000,
	MOST_LINE_BYTES = 200,
};

/* From 0. */
static uint32_t number_file(struct sheet *sheet, const char *path)
{
	uint32_t number = pool_add(&sheet->files, path, strlen(path));

	must_succeed(number);
	return number - 1;
}

static void quote(struct sheet *sheet, const struct trace_line *source)
{
	struct source_line line = { number_file(sheet, source->file), source->line };
	uint32_t number;

	if (sheet->lines.count == MOST_QUOTED)
		return;
	number = map_number(&sheet->line_numbers, map_pair(line.file, (uint32_t)line.line));
	must_succeed(number);
	if (number > sheet->lines.count)
		array_push(sheet->lines, line);
}

static void write_site(struct sheet *sheet, const struct profile *profile, const struct site *site)
{
	const struct trace_line *source = site->source;
	struct json *json = &sheet->json;

	json_open(json, NULL, '{');
	json_number(json, "frame",
		    sheet_function(sheet, &sheet->trace->functions.items[site->function]));
	json_number(json, "owner", sheet_owner(sheet, profile, site->section));
	json_signed(json, "file", source ? (int64_t)number_file(sheet, source->file) : -1);
	json_number(json, "line", source ? source->line : 0);
	if (source && *source->inlined)
		json_cut_text(json, "inlined", source->inlined, MOST_LINE_BYTES);
	json_number(json, "samples", site->samples);
	json_number(json, "ns", site->sampled_ns);
	json_close(json, '}');
}

void sites_write(struct sheet *sheet, const struct profile *profile, uint32_t piece, size_t most)
{
	const struct site *sites = profile->lines.all.items;
	struct candidates hottest = { 0 };

	for (uint32_t i = 0; i < profile->lines.all.count; i++)
		if (profile->sections.items[sites[i].section].piece == piece)
			array_push(hottest.all,
				   (struct candidate){ (double)sites[i].sampled_ns, i });
	json_begin_listing(&sheet->json, "lines", hottest.all.count);
	candidates_keep(&hottest, most);
	array_each(kept, hottest.all)
		write_site(sheet, profile, &sites[kept->index]);
	json_end_listing(&sheet->json);
	candidates_keep(&hottest, QUOTED_OF_SCOPE);
	array_each(kept, hottest.all)
		if (sheet->plan->has_source && sites[kept->index].source)
			quote(sheet, sites[kept->index].source);
	free(hottest.all.items);
}

static int compare_lines(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;

	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

/* The lines are one file's, in order. */
static void write_text(struct sheet *sheet, const char *path, const struct source_line *lines,
		       size_t count)
{
	struct source_file source = { 0 };
	uint64_t next = 1;

	if (count)
		source_file_init(&source, sheet->trace, path, lines[count - 1].line);
	if (source.problem)
		json_text(&sheet->json, "problem", source.problem);
	json_open(&sheet->json, "lines", '{');
	for (size_t i = 0; i < count && lines[i].line <= source.lines.count; i++) {
		if (lines[i].line > next + CONTEXT_LINES)
			next = lines[i].line - CONTEXT_LINES;
		for (; next <= lines[i].line + CONTEXT_LINES && next <= source.lines.count;
		     next++) {
			char key[CELL_MAX_BYTES];

			snprintf(key, sizeof(key), "%" PRIu64, next);
			json_cut_text(&sheet->json, key, source.lines.items[next - 1],
				      MOST_LINE_BYTES);
		}
	}
	json_close(&sheet->json, '}');
	source_file_release(&source);
}

void sources_write(struct sheet *sheet)
{
	size_t end = 0;

	must_succeed(array_reserve(sheet->lines, 1));
	array_sort(sheet->lines, compare_lines);
	json_open(&sheet->json, "files", '[');
	for (uint32_t file = 0; file < sheet->files.strings.count; file++) {
		const char *path = pool_get(&sheet->files, file + 1);
		size_t first = end;

		while (end < sheet->lines.count && sheet->lines.items[end].file == file)
			end++;
		json_open(&sheet->json, NULL, '{');
		json_text(&sheet->json, "path", path);
		write_text(sheet, path, sheet->lines.items + first, end - first);
		json_close(&sheet->json, '}');
	}
	json_close(&sheet->json, ']');
}
