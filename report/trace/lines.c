/*
 * Keeps source lines by function and offset. Two builds may put different lines at one offset of a
 * function, whose samples are then summed, so such an offset has no line.
 */
#include "report/trace/lines.h"

#include <stdlib.h>

void lines_take(struct loader *loader, const struct vsp_line *record)
{
	uint32_t number = map_get(&loader->function_of_id, record->function);
	struct trace_line line = { (uint32_t)record->function,
				   .file = loader_keep(loader, record->file),
				   .inlined = loader_keep(loader, record->inlined),
				   .own_file = loader_keep(loader, record->own_file),
				   .line = record->line,
				   .own_line = record->own_line };

	if (!number || !line.line || loader->failed)
		return;
	line.offset = (int64_t)(record->address -
				loader->functions.items[number - 1].function.link_address);
	if (!line.own_line || !*line.own_file)
		line.own_file = line.file;
	if (!line.own_line)
		line.own_line = line.line;
	loader->failed |= !array_append(loader->trace->lines, line);
}

void lines_end_file(struct loader *loader)
{
	for (; loader->first_line < loader->trace->lines.count; loader->first_line++) {
		struct trace_line *line = &loader->trace->lines.items[loader->first_line];

		line->function = file_function(loader->file, line->function);
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct trace_line *a = left, *b = right;

	return a->function != b->function ? COMPARE(a->function, b->function) :
					    COMPARE(a->offset, b->offset);
}

/* Equal texts are one string in a trace. */
static bool lines_agree(const struct trace_line *a, const struct trace_line *b)
{
	return a->file == b->file && a->line == b->line && a->inlined == b->inlined &&
	       a->own_file == b->own_file && a->own_line == b->own_line;
}

void lines_finish(struct trace *trace)
{
	struct trace_line *all = trace->lines.items;
	size_t kept = 0;

	array_sort(trace->lines, compare_lines);
	for (size_t first = 0, end; first < trace->lines.count; first = end) {
		bool is_sure = all[first].function;

		for (end = first + 1;
		     end < trace->lines.count && !compare_lines(&all[first], &all[end]); end++)
			is_sure &= lines_agree(&all[first], &all[end]);
		if (is_sure)
			all[kept++] = all[first];
	}
	trace->lines.count = kept;
}

const struct trace_line *trace_line_at(const struct trace *trace, uint32_t function, int64_t offset)
{
	return trace->lines.count ?
		       bsearch(&(struct trace_line){ function, offset }, trace->lines.items,
			       trace->lines.count, sizeof(struct trace_line), compare_lines) :
		       NULL;
}
